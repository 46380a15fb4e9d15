package runner

import (
	"os"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/trace"
)

// withRealPackages uses the real conda-forge and PyPI, from which these tests take about 400 MB.
func withRealPackages(t testing.TB) *Runner {
	if os.Getenv("CI") == "" && os.Getenv("GPUREPRO_TEST_NETWORK") == "" {
		t.Skip("this downloads packages; set GPUREPRO_TEST_NETWORK=1")
	}
	packagetest.NeedMicromamba(t)
	return sandboxed(t, installing(t))
}

func TestAProgramBuiltByTheMachinesCompilerRunsOnAPinnedPoCL(t *testing.T) {
	got := record(t, withRealPackages(t), jobOf(`needs = ["opencl"]
		packages = ["pocl=5.0"]
		build = "cc main.c -o main -lOpenCL"
		run = "./main"
		symptom = { output = "PoCL 5[.]0" }`, "main.c", `#define CL_TARGET_OPENCL_VERSION 120
		#include <CL/cl.h>
		#include <stdio.h>
		int main(void) {
			cl_platform_id platform;
			char version[500] = "";
			clGetPlatformIDs(1, &platform, NULL);
			clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
			puts(version);
		}`))
	got.wantVerdict(t, repro.Reproduced)
	got.wantSoftware(t, "[pocl 5.0]")
	platforms := got.Result().Machine.OpenCL
	if len(platforms) != 1 || !strings.Contains(platforms[0], "PoCL 5.0") || len(got.last().Spans) == 0 {
		t.Errorf("the platforms are %q, with %d spans and the notes %q", platforms, len(got.last().Spans), got.Notes)
	}
}

func TestEachCaseHasItsOwnNumPy(t *testing.T) {
	got := record(t, withRealPackages(t), jobOf(`pip = ["numpy==2.0.2"]
		run = "python3 -c 'import numpy; print(repr(numpy.float32(3)))'"
		symptom = { output = "np.float32" }
		case = [{ name = "new" }, { name = "old", role = "control", pip = ["numpy==1.26.4"] }]`))
	got.wantVerdict(t, repro.Reproduced)
	got.wantSoftware(t, "[numpy 2.0.2] [numpy 1.26.4]")
}

func TestAnInstalledToolkitBuildsAPresetAndTheTracerWithNoGPU(t *testing.T) {
	r := withRealPackages(t)
	job := jobOf(`build = "nvcc -arch=sm_80 -rdc=true main.cu -o main -lcudadevrt"
		run = "nvcc --version"
		symptom = { output = "release 12[.]4" }`,
		"main.cu", string(must(presets.Named("device-memset")).Files["main.cu"]))
	job.Toolkit = "12.4"
	got := record(t, r, job)
	got.wantVerdict(t, repro.Reproduced)
	got.wantSoftware(t, "[cuda "+got.Result().Machine.Toolkit+"]")

	files := trace.Files(cuda.API)
	files[repro.ManifestName] = []byte("build = '''" + trace.BuildScript + "'''\nrun = 'ls'\nsymptom.output = 'cuda[.]so'")
	job = jobFor(must(repro.Load(files)))
	job.Toolkit = "12.4"
	record(t, r, job).wantVerdict(t, repro.Reproduced)

	t.Run("and a manifest's own nvcc judges a build", func(t *testing.T) {
		record(t, r, jobOf(`packages = ["cuda-version=12.4", "cuda-nvcc-impl", "cuda-cudart-dev"]
			build = "nvcc -c main.cpp"
			symptom = { build_error = "the pinned release" }`,
			"main.cpp", "#if __CUDACC_VER_MINOR__ == 4\n#error the pinned release\n#endif\n",
		)).wantVerdict(t, repro.Reproduced)
	})
}

// The commands do next to nothing, so that the difference is all that an environment adds to a run.
func BenchmarkRunInACachedEnvironment(b *testing.B) {
	r := withRealPackages(b)
	for name, packages := range map[string]string{"PoCL": `"pocl=6.0"`, "PyTorch": `"pytorch=2.7.1=cpu*"`} {
		b.Run(name, func(b *testing.B) {
			const manifest = "build = 'touch built'\nrun = 'false'\nsymptom = { exit = 1 }\n"
			pinned, unpinned := jobOf(manifest+"packages = ["+packages+"]"), jobOf(manifest)
			record(b, r, pinned).wantVerdict(b, repro.Reproduced)
			b.Setenv("MAMBA_CHANNEL_ALIAS", "file://"+b.TempDir()) // so that any download would fail
			timeOf := func(job Job) func() time.Duration {
				return func() time.Duration {
					return testbed.Time(func() { record(b, r, job).wantVerdict(b, repro.Reproduced) })
				}
			}
			testbed.Compare(b, 31, timeOf(pinned), timeOf(unpinned))
		})
	}
}
