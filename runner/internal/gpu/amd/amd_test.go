package amd

import (
	"maps"
	"slices"
	"testing"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/machinetest"
)

// twoRadeons has ROCm's order differ from that of the addresses.
func twoRadeons(t *testing.T) (machinetest.Tree, Vendor, string) {
	tree := machinetest.New(t)
	first := tree.AddRadeon("0000:0a:00.0", 0, 0)
	tree.AddRadeon("0000:03:00.0", 1, 0x1234567890abcdef)
	return tree, Vendor{Root: tree.Root}, first
}

func TestRadeonsAreNumberedAndDescribedAsROCmDoes(t *testing.T) {
	tree, vendor, _ := twoRadeons(t)
	tree.AddCard(machinetest.Card{Driver: "amdgpu", Address: "0000:01:00.0", Vendor: "1002", Device: "6798", Number: 2})
	devices := vendor.Devices(t.Context())
	want := gpu.Device{
		API: "hip", Index: 1, UUID: "GPU-1234567890abcdef", Selector: "1", Maker: "AMD", PCIAddress: "0000:03:00.0",
		Name: "AMD Radeon RX 6800 XT", Driver: "6.8.0", Capability: "gfx1030", Memory: 17163091968,
	}
	tooOld := gpu.Device{Index: 2, Maker: "AMD", PCIAddress: "0000:01:00.0", Name: "AMD GPU 6798", Driver: "6.8.0"}
	if len(devices) != 3 || devices[0].PCIAddress != "0000:0a:00.0" || devices[1] != want || devices[2] != tooOld {
		t.Fatalf("got %+v", devices)
	}
	serials := vendor.Serials(t.Context())
	if !slices.Contains(serials, "1234567890abcdef") || !slices.Contains(serials, "1311768467294899695") ||
		slices.Contains(serials, "0000000000000000") {
		t.Errorf("the serials are %q", serials)
	}
	for _, visible := range []string{"1", "GPU-12345678", "1,7,0"} {
		t.Setenv(visibleVariable, visible)
		if got := vendor.Devices(t.Context()); len(got) != 1 || got[0] != want {
			t.Errorf("%s leaves %+v", visible, got)
		}
	}
}

func TestACardThatCannotBeOpenedHasNoSeatAndNoNumber(t *testing.T) {
	tree, vendor, _ := twoRadeons(t)
	before := vendor.Devices(t.Context())
	tree.Remove("/dev/dri/renderD128")
	if got := vendor.Devices(t.Context()); len(got) != 1 || got[0].Selector != "0" || got[0].UUID == "" {
		t.Errorf("got %+v", got)
	}
	if vendor.SelfTest(t.Context(), before[0]) == nil || vendor.SelfTest(t.Context(), before[1]) != nil {
		t.Error("the health checks do not tell the cards apart")
	}
}

func TestASeatShowsHIPItsOwnGPUAndBuildsForIt(t *testing.T) {
	_, vendor, _ := twoRadeons(t)
	second := vendor.Devices(t.Context())[1:]
	want := map[string]string{visibleVariable: "1", "HIP_VISIBLE_DEVICES": "0", "HCC_AMDGPU_TARGET": "gfx1030"}
	if got := vendor.Selection(second); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := vendor.Selection(nil); !maps.Equal(got, map[string]string{visibleVariable: "", "HIP_VISIBLE_DEVICES": ""}) {
		t.Errorf("another maker's seat gets %v", got)
	}
	t.Setenv("HSA_OVERRIDE_GFX_VERSION", "9.0.10")
	if got := vendor.Selection(second)["HCC_AMDGPU_TARGET"]; got != "gfx90a" {
		t.Errorf("with an override it builds for %s", got)
	}
}

func TestActivityNamesAProgramAndLeavesASleepingCardAlone(t *testing.T) {
	tree, vendor, first := twoRadeons(t)
	devices := vendor.Devices(t.Context())
	const process = "/sys/devices/virtual/kfd/kfd/proc/77"
	tree.Write(process+"/vram_5000", "0", process+"/vram_5001", "4096", "/proc/77/comm", "python3",
		first+"/gpu_busy_percent", "97")
	want := map[int]gpu.Activity{0: {Load: 97}, 1: {Program: "python3 (process 77)", Load: 1}}
	if got := vendor.Activity(t.Context(), devices); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if uses, _ := vendor.Uses(t.Context()); !slices.Equal(uses, []gpu.Use{{Process: 77, Memory: 4096}}) {
		t.Errorf("the uses are %v", uses)
	}
	tree.Write(first+"/power/runtime_status", "suspended")
	if got, known := vendor.Activity(t.Context(), devices)[0]; !known || got.Load != 0 {
		t.Errorf("a sleeping card has %v", got)
	}
}
