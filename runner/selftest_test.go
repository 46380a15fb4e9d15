package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/repro"
)

// buildDriver builds one of testdata's stand-ins, whose kernel is wrong by so much.
func buildDriver(t *testing.T, source, library, wrongBy string) string {
	t.Helper()
	os.MkdirAll(filepath.Dir(library), 0o755)
	compiler := exec.Command("cc", "-shared", "-fPIC", "-DERROR="+wrongBy, "testdata/drivers/"+source, "-o", library)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Skipf("%s cannot be built here: %s", source, output)
	}
	return library
}

// pretendDriver is pretendGPUs with one GPU, a stand-in for libcuda, and a toolkit that is too new for the GPU.
func pretendDriver(t *testing.T, wrongBy string) (toolkit string) {
	toolkit = pretendGPUs(t)
	buildDriver(t, "cuda.c", toolkit+"/compat/libcuda.so.1", wrongBy)
	t.Setenv("LD_LIBRARY_PATH", toolkit+"/compat")
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	breakCompiler(toolkit)
	return toolkit
}

func breakCompiler(toolkit string) {
	writeFile(toolkit+"/bin/nvcc", `#!/bin/sh
[ "$1" = --version ] && exec echo "release 12.4, V12.4.1"
printf '%s\n' "nvcc fatal   : Unsupported gpu architecture 'compute_86'" '      ^~~~' >&2
exit 1`)
}

func wrongResultOn(need string) Job {
	return jobOf("needs = ['" + need + "']\ntrace = false\nrun = 'echo wrong result'\nsymptom.output = 'wrong result'")
}

func TestAGPUThatComputesWronglyGivesNoVerdict(t *testing.T) {
	pretendDriver(t, "1")
	r := newRunner(t, Options{})
	const cause = ": CUDA failed its self-test (Test Card computed 1 instead of 0)."
	for _, need := range []string{"cuda", "cuda>=12", "nvidia", "gpu", "sm>=70", "driver>=500", "vram>=1GiB"} {
		record(t, r, wrongResultOn(need)).wantEnd(t, repro.Finished, repro.Unsupported, cause)
	}
	prebuilt := jobOf("needs = ['cuda']\nbuild = 'nvcc'\nrun = 'true'")
	prebuilt.Prebuilt = filepath.Dir(writeFile(t.TempDir()+"/main", ""))
	record(t, r, prebuilt).wantEnd(t, repro.Finished, repro.Unsupported, cause)
	record(t, r, wrongResultOn("cmd:nvcc")).wantVerdict(t, repro.Reproduced)
}

func TestAToolkitThatDoesNotSuitItsGPULeavesTheDriverOnOffer(t *testing.T) {
	toolkit := pretendDriver(t, "0")
	for _, language := range []string{"C", "Python"} {
		if _, err := os.Stat("/usr/bin/python3"); language == "Python" && err != nil {
			t.Skip("there is no system Python")
		} else if language == "Python" {
			writeFile(toolkit+"/bin/cc", "#!/bin/sh\nexit 127")
		}
		r := newRunner(t, Options{})
		record(t, r, wrongResultOn("cuda")).wantEnd(t, repro.Finished, repro.Unsupported,
			"CUDA 12.4.1 failed its self-test (it could not be built: nvcc fatal : Unsupported gpu architecture")
		got := record(t, r, wrongResultOn("nvidia"))
		got.wantVerdict(t, repro.Reproduced)
		want := repro.Device{API: "cuda", Vendor: "NVIDIA", Name: "Test Card", Driver: "550.1", Kind: "gpu"}
		if used := got.Result().Machine.Used; !slices.Equal(used, []repro.Device{want}) {
			t.Errorf("tested in %s, it used %+v", language, used)
		}
	}
}

func TestAnInstalledToolkitStandsInForOneThatFailedAndIsTestedToo(t *testing.T) {
	packagetest.NewMirror(t).AddToolkits("12.2.140")
	path := os.Getenv("PATH")
	t.Setenv("PATH", pretendDriver(t, "0")+"/bin:"+path)
	got := record(t, sandboxed(t, installing(t)), wrongResultOn("cuda"))
	got.wantVerdict(t, repro.Reproduced)
	if m := got.Result().Machine; m.Toolkit != "12.2.140" || len(m.Used) != 1 {
		t.Errorf("it ran on %+v", m)
	}
}

func TestAPassIsRememberedUntilTheMachineChanges(t *testing.T) {
	toolkit := pretendGPUs(t)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	t.Setenv("OCL_ICD_VENDORS", t.TempDir()) // PoCL is slow to test
	working := string(must(os.ReadFile(toolkit + "/bin/nvcc")))
	options := Options{selfTestDir: t.TempDir()}
	wantOffered := func(when string, want bool) {
		t.Helper()
		if m := newRunner(t, options).Seats()[0].Machine; (m.Unusable[repro.NeedCUDA] == "") != want {
			t.Errorf("%s, the machine has %+v and %v", when, m.Devices, m.Unusable)
		}
	}
	wantOffered("at first", true)
	breakCompiler(toolkit)
	wantOffered("after a change that cannot be seen", true)
	options.Retest = true
	wantOffered("when asked to test again", false)
	options.Retest = false
	wantOffered("after that", false)
	writeFile(toolkit+"/bin/nvcc", working)
	wantOffered("once the fault is gone", true)
	breakCompiler(toolkit)
	smi := string(must(os.ReadFile(toolkit + "/bin/nvidia-smi")))
	writeFile(toolkit+"/bin/nvidia-smi", strings.ReplaceAll(smi, "550.1", "570.2"))
	wantOffered("with another driver", false)
}

func TestAGPUIsOfferedOnceItPassesARetest(t *testing.T) {
	toolkit := pretendDriver(t, "1")
	r := newRunner(t, Options{})
	record(t, r, wrongResultOn("nvidia")).wantVerdict(t, repro.Unsupported)
	buildDriver(t, "cuda.c", toolkit+"/compat/libcuda.so.1", "0")
	r.RetestGPU(t.Context(), 0)
	record(t, r, wrongResultOn("nvidia")).wantVerdict(t, repro.Reproduced)
	if m := r.Seats()[0].Machine; len(m.DevicesOf(repro.NeedCUDA)) != 1 || m.Compiler == "" {
		t.Errorf("the machine is %+v", m)
	}
}

func TestAHelperThatCannotLoadIsNoFaultOfTheGPU(t *testing.T) {
	helper := pretendGPUs(t) + "/bin/gpurepro-cuprobe"
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	for content, healthy := range map[string]bool{
		`#!/bin/sh` + "\n" + `echo "$0: symbol lookup error: $0: undefined symbol: cuCtxCreate_v4" >&2; exit 127`: true,
		`#!/bin/sh` + "\n" + `echo "$0: /lib/libc.so.6: version GLIBC_2.34 not found" >&2; exit 1`:                true,

		"\x7fELF for another CPU":                              true,
		"#!/bin/sh\necho 'counting GPUs: Unknown' >&2; exit 1": false,
	} {
		writeFile(helper, content)
		r := newRunner(t, Options{})
		if problem, err := r.Seats()[0].Problem, r.CheckGPU(t.Context(), 0); (problem == "") != healthy ||
			(err == nil) != healthy {
			t.Errorf("with %q, the checks say %q and %v", content, problem, err)
		}
	}
}
