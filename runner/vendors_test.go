package runner

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/amd"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/gpu/intel"
	"gpurepro/runner/internal/machinetest"
)

// pretendCards has runners look for AMD's and Intel's cards in a tree of files, and test only the named APIs.
func pretendCards(t *testing.T, tested ...repro.Need) machinetest.Tree {
	tree, realVendors, realAPIs := machinetest.New(t), vendors, apis
	t.Cleanup(func() { vendors, apis = realVendors, realAPIs })
	vendors = []gpu.Vendor{cuda.Vendor{}, amd.Vendor{Root: tree.Root}, intel.Vendor{Root: tree.Root}}
	apis = slices.DeleteFunc(slices.Clone(apis), func(api gpu.API) bool { return !slices.Contains(tested, api.Need) })
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	return tree
}

func TestEachMakersGPUHasASeatOfItsOwn(t *testing.T) {
	tree := pretendCards(t, repro.NeedCUDA)
	radeon := tree.AddRadeon("0000:0a:00.0", 0, 0x1234567890abcdef)
	tree.AddArc("i915", "0000:03:00.0", 1)
	pretendGPUs(t)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	r := newRunner(t, Options{})
	var got []string
	for _, s := range r.Seats() {
		got = append(got, fmt.Sprint(s.GPU, " ", s.Machine.GPU, s.Machine.Lacks([]repro.Need{"driver>=1", "sm>=10"})))
	}
	want := []string{"0 Test Card[]", "1 AMD Radeon RX 6800 XT[driver>=1 sm>=10]", "2 Intel Arc A770[driver>=1 sm>=10]"}
	if !slices.Equal(slices.Compact(got), want) {
		t.Fatalf("the seats are %q", got)
	}

	run := record(t, r, jobOf(`needs = ["amd", "vram>=15GiB"]
		run = 'echo "$CUDA_VISIBLE_DEVICES/$ROCR_VISIBLE_DEVICES/$HIP_VISIBLE_DEVICES GPU-1234567890abcdef"'`))
	if output := run.output(); !strings.HasPrefix(output, "/0/0 ") || strings.Contains(output, "12345") {
		t.Errorf("the output is %q", output)
	}

	tree.Write(radeon+"/gpu_busy_percent", "96")
	if work := r.OtherWork(t.Context(), []int{0, 1, 2}); len(work) != 2 || work[0] != "" || !strings.Contains(work[1], "96%") {
		t.Errorf("the other work is %v", work)
	}
	tree.Remove("/sys/class/drm/renderD128")
	if r.CheckGPU(t.Context(), 1) == nil || r.CheckGPU(t.Context(), 2) != nil {
		t.Error("the health checks do not tell the cards apart")
	}
}

func TestHIPIsNotOfferedOnACardThatTheSandboxCannotReach(t *testing.T) {
	if _, err := exec.LookPath("hipcc"); err != nil || thisMachine.Has("/dev/kfd") {
		t.Skip("this needs hipcc, and no real AMD GPU")
	}
	pretendCards(t, repro.NeedHIP).AddRadeon("0000:0a:00.0", 0, 0)
	r := sandboxed(t, Options{})
	got := record(t, r, jobOf("needs = ['hip']\nrun = 'echo wrong result'\nsymptom = { output = 'wrong' }"))
	got.wantVerdict(t, repro.Unsupported)
	if machine := got.Start.Machine; machine.HIP == "" || !strings.Contains(machine.Unusable["hip"], "/dev/kfd") {
		t.Errorf("the machine is %+v", machine)
	}

	// The self-test itself builds in the sandbox, for the seat's GPU, and gets as far as HIP's runtime.
	s := r.seats[0]
	env := r.bareEnvironment([]gpu.Device{s.gpu}, s.toolkit, nil)
	tester := r.newTester(apis[0], apis[0].SelfTests[0], env)
	defer tester.close()
	if cause := tester.outcome(t.Context(), nil).Cause; !strings.Contains(cause, "asking for the GPU gave hipError") {
		t.Errorf("the cause is %q", cause)
	}
}

func TestTheOwnersSettingsReachCommandsAndAreRecordedWithoutTheirPaths(t *testing.T) {
	t.Setenv("HSA_OVERRIDE_GFX_VERSION", "10.3.0")
	t.Setenv("RUSTICL_ENABLE", "radeonsi")
	t.Setenv("NVCC_CCBIN", "/usr/bin/g++")
	t.Setenv("NVCC_PREPEND_FLAGS", "-I/srv/acme/include -I /opt/rocm/include")
	got := record(t, newRunner(t, Options{}),
		script(`echo $HSA_OVERRIDE_GFX_VERSION $RUSTICL_ENABLE $NVCC_CCBIN ${NVCC_PREPEND_FLAGS:+flags}`))
	got.wantOutput(t, "10.3.0 radeonsi /usr/bin/g++ flags")
	for _, want := range []string{
		"HSA_OVERRIDE_GFX_VERSION=10.3.0", "RUSTICL_ENABLE=radeonsi", "NVCC_CCBIN=/usr/bin/g++",
		"NVCC_PREPEND_FLAGS=-I[path] -I /opt/rocm/include",
	} {
		if settings := got.Start.Machine.Settings; !slices.Contains(settings, want) || strings.Contains(got.encoded, "acme") {
			t.Errorf("the settings are %q", settings)
		}
	}
}

func TestOnlyTheSystemsPathsArePublic(t *testing.T) {
	for text, want := range map[string]string{
		"-ccbin=/home/ann/gcc/bin/g++ -O2":    "-ccbin=[path] -O2",
		"/etc/a.json:~/acme/b.json:./acme/c":  "/etc/a.json:[path]:[path]",
		"-L/usr/../srv/acme -isystem/opt/own": "-L[path] -isystem[path]",
		"-I../acme on Debian GNU/Linux":       "-I[path] on Debian GNU/Linux",
		"see https://example.org/downloads":   "see https://example.org/downloads",
	} {
		if got := withoutPrivatePaths(text); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestOpenMPIRunsWithoutComplaint(t *testing.T) {
	if _, err := exec.LookPath("mpicc"); err != nil {
		t.Skip("Open MPI is not installed")
	}
	const source = "#include <mpi.h>\n#include <stdio.h>\nint main() { MPI_Init(0, 0); puts(\"up\"); MPI_Finalize(); }"
	job := jobOf("build = 'mpicc a.c'\nrun = 'mpirun --oversubscribe -n 2 ./a.out'", "a.c", source)
	record(t, sandboxed(t, Options{}), job).wantOutput(t, "up\nup")
}
