package cuda

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/machinetest"
	"gpurepro/runner/internal/survey"
)

const cardUUID = "GPU-5d5ba0d6-d33d-2b2c-524d-9e3d8d2b8a77"

// withSMI makes a machine whose nvidia-smi, at the given place and not on the PATH, answers from the files in /smi.
func withSMI(t *testing.T, place, gpus string) (machinetest.Tree, Vendor) {
	tree := machinetest.New(t)
	tree.Write(place+"/nvidia-smi", "#!/bin/sh\ncd "+tree.Path("/smi")+`
echo "$1" >>asked
case $1 in
--query-gpu=index*) exec /bin/cat gpus ;;
--query-gpu=uuid,pci*) echo `+cardUUID+`, 00000000:0A:00.0 ;;
--query-compute-apps*) exec /bin/cat apps ;;
-L) exec /bin/cat list ;;
-q) exec /bin/cat details ;;
esac`, "/smi/gpus", gpus, "/smi/apps", "")
	t.Setenv("PATH", t.TempDir())
	t.Setenv(visibleVariable, "")
	os.Unsetenv(visibleVariable)
	return tree, Vendor{Root: tree.Root}
}

// details is the output of nvidia-smi -q -d PIDS,UTILIZATION, given the type and the name of each process.
func details(load string, processes ...string) string {
	text := "\n==============NVSMI LOG==============\n\nAttached GPUs                             : 1\n" +
		"GPU 00000000:0A:00.0\n    Utilization\n        Gpu                               : " + load + " %\n" +
		"        Memory                            : 55 %\n    GPU Utilization Samples\n" +
		"        Max                               : 99 %\n    Processes\n"
	for _, process := range processes {
		kind, name, _ := strings.Cut(process, " ")
		text += "        GPU instance ID                   : N/A\n        Process ID                        : 42\n" +
			"            Type                          : " + kind + "\n" +
			"            Name                          : " + name + "\n" +
			"            Used GPU Memory               : 14 MiB\n"
	}
	return text
}

func TestOnADesktopOnlyLoadAndComputingProgramsCount(t *testing.T) {
	tree, vendor := withSMI(t, "/usr/local/nvidia/bin", "0, "+cardUUID+", NVIDIA GeForce RTX 4070, 570.86, 12282, 8.9")
	devices := vendor.Devices(t.Context())
	tree.Write("/smi/apps", cardUUID+", 42, 14")
	const compositor = "C+G /usr/bin/kwin_wayland"
	for answer, want := range map[string]gpu.Activity{
		details("2", compositor):                            {Load: 2},
		details("98", compositor, "G ./game -fullscreen"):   {Load: 98},
		details("0", compositor, "C /home/ann/bin/python3"): {Program: "python3 (process 42)"},
		"a driver that refuses the question":                {Program: "process 42"},
	} {
		tree.Write("/smi/details", answer)
		if got := vendor.Activity(t.Context(), devices); !maps.Equal(got, map[int]gpu.Activity{0: want}) {
			t.Errorf("got %v, want %v, from:\n%s", got, want, answer)
		}
	}
}

func TestADataCentreCardIsAskedOnlyForItsPrograms(t *testing.T) {
	tree, vendor := withSMI(t, "/usr/local/nvidia/bin", "0, "+cardUUID+", NVIDIA H100 80GB HBM3, 580.178.04, 81559, 9.0")
	devices := vendor.Devices(t.Context())
	tree.Remove("/smi/asked")
	got := vendor.Activity(t.Context(), devices)
	if asked := tree.Text("/smi/asked"); !maps.Equal(got, map[int]gpu.Activity{0: {}}) || strings.Contains(asked, "\n") {
		t.Errorf("got %v by asking %q", got, asked)
	}
}

func TestAGPUIsFoundUnderWSL(t *testing.T) {
	tree, vendor := withSMI(t, "/usr/lib/wsl/lib", "0, "+cardUUID+", NVIDIA GeForce RTX 3060 Laptop GPU, 560.94, 6144, 8.6")
	tree.Write("/dev/dxg", "", "/smi/details", details("91"))
	devices := vendor.Devices(t.Context())
	if len(devices) != 1 || devices[0].PCIAddress != "0000:0a:00.0" || devices[0].Memory != 6<<30 {
		t.Fatalf("got %+v", devices)
	}
	if got := vendor.Activity(t.Context(), devices)[0]; got.Load != 91 {
		t.Errorf("a game in Windows gives %v", got)
	}
	if !slices.Contains(vendor.Access().DeviceNodes, "/dev/dxg") {
		t.Error("the sandbox lacks the GPU's node")
	}
}

func TestAJetsonIsFoundWithoutNvidiaSMI(t *testing.T) {
	tree, vendor := withSMI(t, "/nowhere", "")
	tree.Write("/dev/nvgpu/igpu0/ctrl", "", "/sys/devices/platform/bus@0/17000000.gpu/load", "875",
		"/etc/nv_tegra_release", "# R35 (release), REVISION: 4.1, GCID: 33958178, BOARD: t186ref, EABI: aarch64",
		deviceTree+"/compatible", "nvidia,p3737-0000+p3701-0000\x00nvidia,tegra234\x00",
		deviceTree+"/model", "Jetson AGX Orin Developer Kit\x00", deviceTree+"/serial-number", "1421022012345\x00")
	devices := vendor.Devices(t.Context())
	if len(devices) != 1 {
		t.Fatalf("got %+v", devices)
	}
	if d := devices[0]; d.Name != "Jetson AGX Orin Developer Kit" || d.Capability != "8.7" || d.Driver != "35.4.1" ||
		d.Selector != "0" || d.Memory == 0 || d.Problem != "" {
		t.Errorf("got %+v", d)
	}
	if got := vendor.Activity(t.Context(), devices)[0]; got.Load != 87 {
		t.Errorf("its activity is %v", got)
	}
	if !slices.Contains(vendor.Serials(t.Context()), "1421022012345") ||
		!slices.Contains(tree.Glob(vendor.Access().DeviceNodes...), "/dev/nvgpu/igpu0/ctrl") {
		t.Error("its serial number is unknown, or the sandbox lacks its node")
	}
	tree.Remove("/dev/nvgpu")
	if vendor.SelfTest(t.Context(), devices[0]) == nil {
		t.Error("it is healthy with no node")
	}
}

func TestMIGInstancesTakeThePlaceOfTheirCard(t *testing.T) {
	const whole, small = "GPU-00000000-1111-2222-3333-444444444444", "MIG-cba663e8-9bed-5b25-b243-5985ef7c9beb"
	tree, vendor := withSMI(t, "/usr/local/nvidia/bin", "0, "+cardUUID+", NVIDIA A100-SXM4-40GB, 550.54, 40960, 8.0\n"+
		"1, "+whole+", NVIDIA A100-SXM4-40GB, 550.54, 40960, 8.0")
	tree.Write("/smi/list", "GPU 0: NVIDIA A100-SXM4-40GB (UUID: "+cardUUID+")\n"+
		"  MIG 3g.20gb     Device  0: (UUID: MIG-c7384736-a75d-5afc-978f-d2f1294409fd)\n"+
		"  MIG 1g.5gb+me   Device  1: (UUID: "+small+")\nGPU 1: NVIDIA A100-SXM4-40GB (UUID: "+whole+")")
	devices := vendor.Devices(t.Context())
	want := gpu.Device{
		API: "cuda", Index: 3, UUID: small, Selector: small, Maker: "NVIDIA", PCIAddress: "0000:0a:00.0", PartOf: cardUUID,
		Name: "NVIDIA A100-SXM4-40GB MIG 1g.5gb+me", Driver: "550.54", Capability: "8.0", Memory: 5e9,
	}
	if len(devices) != 3 || devices[0].Memory != 20e9 || devices[1] != want || devices[2].UUID != whole {
		t.Fatalf("got %+v", devices)
	}
	tree.Write("/smi/apps", cardUUID+", 42, 14")
	if got := vendor.Activity(t.Context(), devices); !maps.Equal(got, map[int]gpu.Activity{1: {}}) {
		t.Errorf("work on one instance gives %v", got)
	}
	for visible, count := range map[string]int{small: 1, "0": 2, "1": 1, "0," + small: 2, "": 0} {
		t.Setenv(visibleVariable, visible)
		if got := vendor.Devices(t.Context()); len(got) != count {
			t.Errorf("%q leaves %+v", visible, got)
		}
	}
	tree.Write("/smi/list", "")
	if vendor.SelfTest(t.Context(), want) == nil {
		t.Error("an instance that was destroyed is healthy")
	}
}

func TestAdviceFitsThePlatform(t *testing.T) {
	for _, c := range []struct{ file, content, driver, toolkit string }{
		{file: "/etc/os-release", content: "ID=ubuntu", driver: "ubuntu-drivers", toolkit: "cuda-downloads"},
		{file: "/etc/os-release", content: "ID=debian", driver: "nvidia-driver", toolkit: "cuda-downloads"},
		{file: "/etc/os-release", content: `ID="fedora"`, driver: "distribution's", toolkit: "cuda-downloads"},
		{file: "/proc/sys/kernel/osrelease", content: "5.15.1-microsoft-standard-WSL2", driver: "Windows", toolkit: "WSL"},
		{file: "/etc/nv_tegra_release", content: "# R36", driver: "nvidia-jetpack", toolkit: "nvidia-jetpack"},
	} {
		tree := machinetest.New(t)
		tree.Write("/etc/os-release", "ID=ubuntu", c.file, c.content)
		vendor := Vendor{Root: tree.Root}
		driver, toolkit := vendor.remedy("cuda", repro.Machine{}), vendor.remedy("cuda", repro.Machine{GPU: "A card"})
		if !strings.Contains(driver, c.driver) || !strings.Contains(toolkit, c.toolkit) {
			t.Errorf("with %s the advice is %q and %q", c.content, driver, toolkit)
		}
	}
}

func TestTheDriversAnswersAreUnderstoodOnAGPU(t *testing.T) {
	if os.Getenv("GPUREPRO_TEST_GPU") == "" {
		t.Skip("this needs an NVIDIA GPU; set GPUREPRO_TEST_GPU=1")
	}
	var vendor Vendor
	devices := vendor.Devices(t.Context())
	answer, err := vendor.runSMI(t.Context(), "-q", "-d", "PIDS,UTILIZATION")
	t.Logf("%+v\n%s%v", devices, answer, err)
	if len(devices) == 0 || devices[0].Maker != gpu.NVIDIA || devices[0].Problem != "" {
		t.Fatal("there is no healthy GPU")
	}
	if _, known := vendor.Activity(t.Context(), devices)[devices[0].Index]; !known && devices[0].PartOf == "" {
		t.Error("its activity is unknown")
	}
	if address := devices[0].PCIAddress; address == "" {
		t.Log("the driver hides its address, so it is never taken for a desktop's")
	} else if _, read := desktopActivity(answer, true)[address]; !read || survey.Find(answer, loadPattern) == "" {
		t.Error("its details could not be read")
	}
}
