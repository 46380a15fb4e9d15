package runner

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/listing"
	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

const kernelSource = `#include "twice.cuh"
namespace {
__global__ void fused(float *p) {
  __shared__ float tile[64];
  tile[threadIdx.x] = twice(p);
  __syncthreads();
  p[0] = tile[1] * p[1] + p[2];
}
}
__global__ void __launch_bounds__(1024, 2) crowded(float *p, int n) {
  float a[48];
  for (int i = 0; i < 48; i++) a[i] = p[i + threadIdx.x];
  while (n--) for (int i = 0; i < 48; i++) a[i] *= a[(i + 7) % 48] + p[n];
  for (int i = 0; i < 48; i++) p[i] = a[i];
}
__global__ void unused(int *p) { *p = 1; }
int main(int argc, char **) { if (argc > 1) fused<<<1, 64>>>(0), crowded<<<1, 1>>>(0, 1); }
`

const cmakeProject = `cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 80)
project(p LANGUAGES CUDA)
add_executable(main main.cu)
`

func needDisassemblers(t *testing.T) { testbed.Need(t, "nvcc", "cuobjdump", "nvdisasm") }

func kernelJob(manifest string, more ...string) Job {
	header := "__device__ inline float twice(const float *p) {\n  return 2 * __ldg(p);\n}\n"
	return jobOf(manifest, append(more, "main.cu", kernelSource, "twice.cuh", header)...)
}

func (r recording) listing(t *testing.T, caseName, suspect string) listing.Listing {
	t.Helper()
	code, found := r.Result().CodeOf(caseName, suspect)
	if !found {
		t.Fatalf("%s has no generated code: %q\n%s", caseName, r.Notes, r.log())
	}
	return must(listing.Of(r.Record, code))
}

func kernelNamed(t *testing.T, l listing.Listing, name string) listing.Kernel {
	t.Helper()
	i := slices.IndexFunc(l.Kernels, func(k listing.Kernel) bool { return strings.Contains(k.Name, name+"(") })
	if i < 0 {
		t.Fatalf("there is no kernel %s in %+v", name, l.Summary("", ""))
	}
	return l.Kernels[i]
}

func wantInstructionAt(t *testing.T, lines []listing.Line, instruction, place string) {
	t.Helper()
	right := func(l listing.Line) bool { return strings.Contains(l.Text, instruction) && l.Place.String() == place }
	if !slices.ContainsFunc(lines, right) {
		t.Errorf("%s is not at %s in %v", instruction, place, lines)
	}
}

func TestGeneratedCodeIsTiedToLinesHoweverNVCCIsCalled(t *testing.T) {
	needDisassemblers(t)
	for name, build := range map[string]string{
		"nvcc":  "nvcc -arch=sm_80 main.cu -o main",
		"make":  "make -s",
		"cmake": "cmake -B out . && cmake --build out",
		"rdc":   "nvcc -arch=sm_80 -rdc=true main.cu -o main -lcudadevrt",
		"cubin": "nvcc -arch=sm_80 -cubin main.cu",
	} {
		t.Run(name, func(t *testing.T) {
			testbed.Need(t, strings.Fields(build)[0])
			r := sandboxed(t, Options{})
			if name == "make" {
				r = unsandboxed(t, Options{})
			}
			run := record(t, r, kernelJob("build = '"+build+"'\n[symptom]\nbuild_error = 'never'",
				"Makefile", "main.o:\n\tnvcc -arch=sm_80 -c main.cu", "CMakeLists.txt", cmakeProject))
			run.wantVerdict(t, repro.NotReproduced)

			found := run.listing(t, "default", "")
			fused, crowded := kernelNamed(t, found, "fused"), kernelNamed(t, found, "crowded")
			wantInstructionAt(t, fused.SASS, "FFMA", "main.cu:7")
			wantInstructionAt(t, fused.SASS, "LDG.E.CONSTANT", "twice.cuh:2")
			if name != "cubin" {
				wantInstructionAt(t, fused.PTX, "fma.rn.f32", "main.cu:7")
				wantInstructionAt(t, fused.PTX, "ld.global.nc", "twice.cuh:2")
			}
			if fused.Arch != "sm_80" || fused.Shared != 256 || fused.Spills.String() != "none" || fused.Remark != "" {
				t.Errorf("fused is %s. %s", fused.Describe(), fused.Remark)
			}
			if crowded.Registers != 32 || crowded.Stack == 0 || crowded.Spills == nil || crowded.Spills.Stores == 0 {
				t.Errorf("crowded is %s", crowded.Describe())
			}
			if linkerDropsOne := name == "rdc"; (len(found.Kernels) == 2) != linkerDropsOne {
				t.Errorf("the kernels are %+v", found.Summary("", ""))
			}
			code, _ := run.Result().CodeOf("default", "")
			if content := string(run.Step(code.Step).Content(listing.Artifact)); strings.Contains(content, `"/`) ||
				strings.Contains(content, "/include") {
				t.Errorf("the listing has a path: %s", content)
			}
		})
	}
}

func TestGeneratedCodeIsThatOfTheJudgedBuildAndIsCachedWithIt(t *testing.T) {
	needDisassemblers(t)
	r := sandboxed(t, Options{StateDir: t.TempDir()})
	job := kernelJob(`run = 'true'
build = 'case $NVCC_APPEND_FLAGS in *lineinfo*) x=--fmad=false; esac; nvcc -arch=sm_80 $x -c main.cu'`)
	first, second := record(t, r, job), record(t, r, job)
	for _, run := range []recording{first, second} {
		fused := kernelNamed(t, run.listing(t, "default", ""), "fused")
		wantInstructionAt(t, fused.SASS, "FFMA", ":0")
		if !strings.Contains(fused.Remark, "other instructions") || fused.Spills != nil {
			t.Errorf("fused is %s. %s", fused.Describe(), fused.Remark)
		}
	}
	if made, cached := second.builds(); made != 0 || cached != 2 {
		t.Errorf("the second run made %d builds, and took %d from the cache", made, cached)
	}
	job.NoArtifacts = true
	if run := record(t, r, job); len(run.Steps) != 2 || strings.Contains(run.encoded, `"code"`) {
		t.Errorf("an older server would get %s", run.encoded)
	}
}

func TestGeneratedCodeIsWhatTheGPUWouldRun(t *testing.T) {
	needDisassemblers(t)
	r := sandboxed(t, Options{StateDir: t.TempDir()})
	job := kernelJob(`run = 'true'
build = 'nvcc -gencode arch=compute_80,code=[sm_80,sm_86,compute_80] -c main.cu'`)
	for capability, want := range map[string]string{"8.9": "sm_86, ", "9.0": "sm_80, PTX only"} {
		r.seats[0].Machine.Capability = capability
		found := record(t, r, job).listing(t, "default", "")
		fused := kernelNamed(t, found, "fused")
		wantInstructionAt(t, fused.PTX, "fma.rn.f32", "main.cu:7")
		explained := strings.Contains(fused.Remark, "the driver compiled")
		if len(found.Kernels) != 3 || !strings.HasPrefix(fused.Describe(), want) || explained != (fused.SASS == nil) {
			t.Errorf("%s has %+v", capability, found.Summary("", ""))
		}
	}
}

func TestMissingDisassemblersGiveANoteAndTheSameVerdict(t *testing.T) {
	pretendGPUs(t)
	if _, err := exec.LookPath("cuobjdump"); err == nil {
		t.Skip("cuobjdump is among the system's programs")
	}
	job := jobOf("build = 'nvcc main.c'\nrun = './a.out'\n[symptom]\nexit = 3", "main.c", "int main() { return 3; }")
	run := record(t, sandboxed(t, Options{}), job)
	run.wantVerdict(t, repro.Reproduced)
	if len(run.Notes) != 1 || !strings.Contains(run.Notes[0], "lacks cuobjdump and nvdisasm") {
		t.Errorf("the notes are %q", run.Notes)
	}
}

func TestGeneratedCodeIsKeptOfASuspectThatHelps(t *testing.T) {
	needDisassemblers(t)
	nvcc := must(exec.LookPath("nvcc"))
	writeFile(pretendGPUs(t)+"/bin/nvcc", "#!/bin/sh\n"+packagetest.PassSelfTest+"\nexec "+nvcc+` "$@"`)
	r := sandboxed(t, Options{Expose: []string{filepath.Dir(filepath.Dir(nvcc))}})
	job := jobOf(`needs = ['cuda']
build = 'case $NVCC_APPEND_FLAGS in *-G* | *-O0* | *stream*) exit 1; esac; nvcc -arch=sm_86 -fatbin main.cuh -x cu'
run = 'cuobjdump -ptx main.fatbin'
symptom = { output = 'fma.rn' }`, "main.cuh", "__global__ void fused(float *p) { *p = p[1] * p[2] + p[3]; }")
	job.Kind = repro.DiagnosisRun
	run := record(t, r, job)
	run.wantVerdict(t, repro.Reproduced)
	baseline, cured := run.listing(t, "default", ""), run.listing(t, "default", "nvcc --fmad=false")
	diff := listing.DiffText(baseline, cured, listing.SASS)
	if !strings.Contains(diff, "-    FFMA") || !strings.Contains(diff, "+    FMUL") || len(run.Result().Code) != 2 {
		t.Errorf("%+v differ by\n%s", run.Result().Code, diff)
	}
}

func TestGeneratedCodeOutlastsASecondBuildThatFails(t *testing.T) {
	needDisassemblers(t)
	job := kernelJob("run = 'true'\nbuild = '[ -z \"$NVCC_APPEND_FLAGS\" ] && nvcc -arch=sm_80 -cubin main.cu'")
	fused := kernelNamed(t, record(t, sandboxed(t, Options{}), job).listing(t, "default", ""), "fused")
	wantInstructionAt(t, fused.SASS, "FFMA", ":0")
	if !strings.Contains(fused.Remark, "could not be made") {
		t.Errorf("the remark is %q", fused.Remark)
	}
}
