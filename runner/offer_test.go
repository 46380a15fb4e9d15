package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// without returns options under which commands of these names fail.
func without(t *testing.T, names ...string) Options {
	folder := t.TempDir()
	for _, name := range names {
		writeFile(folder+"/bin/"+name, "#!/bin/sh\nexit 127")
	}
	return Options{Expose: []string{folder}}
}

func TestWithNoCompilerPythonTestsOpenCL(t *testing.T) {
	if !thisMachine.Has("/usr/bin/python3") {
		t.Skip("there is no system Python")
	}
	pretendOpenCLGPU(t, "1")
	pretendCards(t, repro.NeedOpenCL)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	inC := newRunner(t, Options{}).Seats()[0].Machine
	m := newRunner(t, without(t, "cc")).Seats()[0].Machine
	wrong := strings.Contains(m.CPUOnly[repro.NeedOpenCL], "Test Card computed 1 instead of 0")
	if len(m.Devices) != 1 || !slices.Equal(m.Devices, inC.Devices) || !wrong || m.Compiler != "" {
		t.Errorf("it found %+v and %v, but with a compiler %+v", m.Devices, m.CPUOnly, inC.Devices)
	}
}

func TestWhatCannotBeTestedServesOnlyPrebuiltPrograms(t *testing.T) {
	pretendOpenCLGPU(t, "0")
	os.Remove(os.Getenv("CUDA_HOME") + "/bin/nvcc")
	r := newRunner(t, without(t, "cc", "python3"))
	const cause = "cannot be tested (there is neither a working C compiler nor Python)"
	for _, need := range []string{"opencl", "nvidia", "sm>=70"} {
		record(t, r, wrongResultOn(need)).wantEnd(t, repro.Finished, repro.Unsupported, cause)
	}
	prebuilt := jobOf("needs = ['opencl']\ntrace = false\nbuild = 'cc'\nrun = 'echo bad'\nsymptom.output = 'bad'")
	prebuilt.Prebuilt = filepath.Dir(writeFile(t.TempDir()+"/main", ""))
	got := record(t, r, prebuilt)
	got.wantVerdict(t, repro.Reproduced)
	if !strings.Contains(strings.Join(got.Notes, ""), cause) {
		t.Errorf("the notes are %q", got.Notes)
	}
}

func TestAMachineWithOnlyADriverIsTestedWithTheToolkitThatItInstalls(t *testing.T) {
	packagetest.NewMirror(t).AddToolkits("12.2.140")
	path := os.Getenv("PATH")
	toolkit := pretendDriver(t, "0")
	t.Setenv("PATH", toolkit+"/bin:"+path)
	writeFile(toolkit+"/bin/python3", "#!/bin/sh\nexit 127")
	writeFile(toolkit+"/bin/cc", "#!/bin/sh\n[ \"$1\" != driver.c ] && exec /usr/bin/cc \"$@\"")
	got := record(t, sandboxed(t, installing(t)), wrongResultOn("cuda"))
	got.wantVerdict(t, repro.Reproduced)
	if m := got.Result().Machine; got.Start.Machine.WhyUntested("cuda") == "" || len(m.Used) != 1 {
		t.Errorf("it ran on %+v", m)
	}
}

func TestADeviceThatACaseChoosesMustWorkToo(t *testing.T) {
	vendors := pretendOpenCLGPU(t, "0")
	r := sandboxed(t, Options{})
	const rest = "\nrun = 'echo wrong result'\nsymptom.output = 'wrong result'\nenv.OCL_ICD_VENDORS = "
	record(t, r, jobOf("needs = ['opencl']"+rest+"'/etc/OpenCL/none.icd'")).wantEnd(t, repro.Finished,
		repro.Unsupported, "with the variables of the case default, OpenCL has no driver.")
	record(t, r, jobOf("needs = ['opencl', 'gpu']"+rest+"'"+vendors+"/a.icd'")).wantEnd(t, repro.Finished,
		repro.Unsupported, "lacks a working GPU: with the variables of the case default, OpenCL runs on the CPU.")
	if unusable := r.Seats()[0].Machine.Unusable; len(unusable) > 0 {
		t.Errorf("the seat is left with %v", unusable)
	}
}

func TestARunOnSeveralGPUsGetsNoneThatFailed(t *testing.T) {
	toolkit := pretendGPUs(t)
	working := string(must(os.ReadFile(toolkit + "/bin/nvcc")))
	const failsOnTheSecond = "\ncase $1$CUDA_VISIBLE_DEVICES in -arch*00000001*) exit 1; esac\n"
	writeFile(toolkit+"/bin/nvcc", strings.Replace(working, "\n", failsOnTheSecond, 1))
	pretendCards(t, repro.NeedCUDA)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0,1,2")
	const manifest = "needs = ['cuda', 'gpus>=2']\ntrace = false\nrun = 'echo $CUDA_VISIBLE_DEVICES | cut -c12,53'"
	record(t, newRunner(t, Options{}), jobOf(manifest)).wantOutput(t, "02")
}

func TestEachOfADriversGPUsComesFirstOnItsOwnSeat(t *testing.T) {
	tree := pretendCards(t, repro.NeedVulkan)
	tree.AddArc("i915", "0000:03:00.0", 0)
	tree.AddArc("i915", "0000:04:00.0", 1)
	t.Setenv("VK_DRIVER_FILES", writeFile(t.TempDir()+"/a.json", `{"ICD": {"library_path": "libvulkan_intel.so"}}`))
	apis[0].SelfTests = []gpu.SelfTest{{Proves: repro.NeedVulkan, Files: repro.Files{"a": nil}, Build: "true", Run: `
		if [ "$DRI_PRIME" = pci-0000_04_00_0 ]; then bus=04; else bus=03; fi
		printf 'passed\tgpu\tIntel\tArc %s\tMesa\t0000:%s:00.0\n' $bus $bus`}}
	r := newRunner(t, Options{})
	for i, want := range []string{"Arc 03/", "Arc 04/pci-0000_04_00_0"} {
		job := jobOf("needs = ['vulkan', 'gpu']\ntrace = false\nrun = 'echo /$DRI_PRIME'")
		job.Seat = r.Seats()[i].ID
		got := record(t, r, job)
		if used := got.Result().Machine.Used; len(used) != 1 || used[0].Name+strings.TrimSpace(got.output()) != want {
			t.Errorf("seat %d used %+v and printed %q", i, used, got.output())
		}
	}
}

func TestNVIDIAsVulkanDriverIsNamedWhenItFindsNoDevice(t *testing.T) {
	testbed.Need(t, "cc")
	if len(thisMachine.Glob("/usr/lib/*/libvulkan.so.1")) == 0 {
		t.Skip("Vulkan's loader is not installed")
	}
	pretendCards(t, repro.NeedVulkan)
	toolkit := pretendGPUs(t)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	t.Setenv("LD_LIBRARY_PATH", filepath.Dir(writeFile(toolkit+"/compat/libEGL.so.1", "no library")))
	const registration = `{"file_format_version": "1.0.0", "ICD": {"library_path": "libNAME.so", "api_version": "1.1.0"}}`
	t.Setenv("VK_DRIVER_FILES", toolkit+"/icd.d")
	for _, name := range []string{"another", "nvidia_absent"} {
		writeFile(toolkit+"/icd.d/"+name+".json", strings.Replace(registration, "NAME", name, 1))
	}
	r := newRunner(t, Options{Expose: []string{toolkit}})
	record(t, r, wrongResultOn("vulkan")).wantEnd(t, repro.Finished, repro.Unsupported,
		"NVIDIA's Vulkan driver finds no device, and libEGL.so.1, which it needs, is not installed.")
	if advice := r.Remedies(t.Context(), nil)[repro.NeedVulkan]; !strings.Contains(advice, "libegl1") {
		t.Errorf("the advice is %q", advice)
	}
}
