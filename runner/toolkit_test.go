package runner

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/repro"
	"gpurepro/repro/presets"
)

// withToolkitsToInstall has a driver for CUDA 12.4 and before, and a toolkit of its own, 12.4.1.
func withToolkitsToInstall(t *testing.T, options Options, more ...packagetest.Package) *Runner {
	mirror := packagetest.NewMirror(t)
	mirror.Add(more...)
	mirror.AddToolkits("12.1.105", "12.2.140", "12.4.131", "13.0.88")
	path := os.Getenv("PATH")
	own := pretendGPUs(t)
	writeFile(own+"/lib64/libcudart.so", "")
	writeFile(own+"/include/cuda.h", "")
	t.Setenv("PATH", own+"/bin:"+path)
	t.Setenv("LD_LIBRARY_PATH", own+"/lib64")
	return sandboxed(t, options)
}

func TestAToolkitIsInstalledOnlyWhereTheMachinesWillNotDo(t *testing.T) {
	r := withToolkitsToInstall(t, installing(t))
	for _, c := range []struct{ need, toolkit, want string }{
		{need: "cuda", want: "12.4.1"},
		{need: "cuda", toolkit: "12.4", want: "12.4.1"},
		{need: "cuda<12.4", want: "12.2.140"},
		{need: "cuda>=12.4.100", want: "12.4.131"},
		{need: "cuda", toolkit: "12.1", want: "12.1.105"},
		{need: "cuda>=13"}, // the driver is too old
		{need: "cuda", toolkit: "13.0"},
		{need: "cuda>=12.4", toolkit: "12.1"},
	} {
		job := jobOf("needs = ['" + c.need + "']\ntrace = false\n" +
			"run = 'nvcc --version; echo $CUDA_HOME $CPATH $LIBRARY_PATH $LD_LIBRARY_PATH'")
		job.Toolkit = c.toolkit
		got := record(t, r, job)
		if c.want == "" {
			got.wantEnd(t, repro.Finished, repro.Unsupported, "lacks an NVIDIA GPU with CUDA")
			continue
		}
		machine, installed := got.Result().Machine, c.want != "12.4.1"
		if machine.Toolkit != c.want || !strings.Contains(got.log(), "V"+c.want+"\n") ||
			machine.Configuration() != r.Seats()[0].Machine.Configuration() {
			t.Errorf("%+v ran on %s\n%s", c, machine, got.log())
		}
		if usesOwn := strings.Contains(got.output(), os.Getenv("CUDA_HOME")); usesOwn == installed {
			t.Errorf("%+v has the paths %s", c, got.output())
		}
		if installed {
			got.wantSoftware(t, "[cuda "+c.want+"]")
		}
	}
	want := []string{"12.1.105", "12.2.140", "12.4.1"}
	if got := must(r.ToolkitVersions(t.Context(), "")); !slices.Equal(got, want) {
		t.Errorf("the versions are %v, want %v", got, want)
	}
}

func TestAChannelWithNoCUPTIGivesAVerdictAndNoTimeline(t *testing.T) {
	r, job := withToolkitsToInstall(t, installing(t)), jobOf("needs = ['cuda==12.2']\nrun = 'false'\nsymptom.exit = 1")
	for _, cached := range []bool{false, true} {
		got := record(t, r, job)
		got.wantVerdict(t, repro.Reproduced)
		if got.Steps[0].Cached != cached || !strings.Contains(strings.Join(got.Notes, ""), "no CUDA timeline") {
			t.Errorf("the steps are %s, and the notes %q", got.outline(), got.Notes)
		}
	}
}

func TestWithNoConsentARunSaysThatAToolkitCouldBeInstalled(t *testing.T) {
	got := record(t, withToolkitsToInstall(t, Options{}), jobOf("needs = ['cuda==12.2']\nrun = 'true'"))
	got.wantEnd(t, repro.Finished, repro.Unsupported, "lacks an NVIDIA GPU with CUDA 12.2.")
	if !strings.Contains(strings.Join(got.Notes, ""), "--install-packages") {
		t.Errorf("the notes are %q", got.Notes)
	}
}

func TestAManifestsOwnCompilerMeetsItsNeedAndFollowsTheJobsToolkit(t *testing.T) {
	r := withToolkitsToInstall(t, installing(t))
	job := jobOf("needs = ['cuda<12.4']\npackages = ['cuda-nvcc-impl', 'cuda-version=12.1']\nrun = 'true'")
	for toolkit, want := range map[string]string{"": "12.1.105", "12.2": "12.2.140"} {
		job.Toolkit = toolkit
		if got := record(t, r, job); got.Result().Machine.Toolkit != want || len(got.Locks()[0].For.Conda) != 2 {
			t.Errorf("with %q it ran on %s\n%s", toolkit, got.Result().Machine, got.log())
		}
	}
}

// The channel may be a small one on disk, which needs only CUDA 12.4.
func TestAPresetHasItsTimelineWithAnInstalledToolkitOnAGPU(t *testing.T) {
	job := presetOnAGPU(t, "stream-overlap")
	job.Toolkit = "12.4"
	wantTimelineOnInstalledToolkit(t, record(t, sandboxed(t, installing(t)), job), "12.4.")
}

func TestADriverIsEnoughForAPresetOnAGPU(t *testing.T) {
	job, r := presetOnAGPU(t, "device-memset"), sandboxed(t, installing(t))
	for _, name := range []string{"PATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"} {
		paths := variables{name: os.Getenv(name)}
		r.replaceToolkits(paths, name, nil)
		t.Setenv(name, paths[name])
	}
	r.seats = r.findSeats(t.Context(), nil)
	wantTimelineOnInstalledToolkit(t, record(t, r, job), "1")
}

func presetOnAGPU(t *testing.T, name string) Job {
	if os.Getenv("GPUREPRO_TEST_GPU") == "" {
		t.Skip("needs an NVIDIA GPU: run make test-gpu")
	}
	packagetest.NeedMicromamba(t)
	return jobFor(must(presets.Named(name)).Repro)
}

func wantTimelineOnInstalledToolkit(t *testing.T, got recording, version string) {
	got.wantVerdict(t, repro.Reproduced)
	result := got.Result()
	t.Log(result.Machine, result.Cases[0].Software, result.Notes)
	if len(got.Locks()) != 1 || !strings.HasPrefix(result.Machine.Toolkit, version) {
		t.Errorf("it ran on %s, with the locks %v", result.Machine, got.Locks())
	}
	if !slices.ContainsFunc(result.Machine.Used, repro.Device.IsGPU) || len(result.Machine.Untested) > 0 {
		t.Errorf("the toolkit's self-test left %+v", *result.Machine)
	}
	for _, c := range result.Cases {
		if c.Traced == nil || c.TracedDiffers || len(got.Step(c.Traced.Step).Spans) == 0 {
			t.Errorf("%s has no timeline like its attempts: %+v", c.Name, c)
		}
	}
}
