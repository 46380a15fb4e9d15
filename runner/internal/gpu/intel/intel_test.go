package intel

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/machinetest"
)

func TestGPUsOfBothDriversAreFoundAndWatched(t *testing.T) {
	tree := machinetest.New(t)
	arc := tree.AddArc("xe", "0000:03:00.0", 0)
	inCPU := tree.AddCard(machinetest.Card{
		Driver: "i915", Address: "0000:00:02.0", Vendor: "8086", Device: "e20b", Number: 1,
	})
	vendor := Vendor{Root: tree.Root}
	devices := vendor.Devices(t.Context())
	want := []gpu.Device{
		{Index: 0, Maker: "Intel", PCIAddress: "0000:00:02.0", Name: "Intel GPU e20b", Driver: "6.8.0"},
		{Index: 1, Maker: "Intel", PCIAddress: "0000:03:00.0", Name: "Intel Arc A770", Driver: "6.8.0"},
	}
	if !slices.Equal(devices, want) {
		t.Fatalf("got %+v", devices)
	}

	// A count that stands still means that the GPU never rests, unless it has never counted.
	tree.Write(arc+"/tile0/gt0/gtidle/idle_residency_ms", "5000", inCPU+"/drm/card1/power/rc6_residency_ms", "0")
	if got := vendor.Activity(t.Context(), devices); !maps.Equal(got, map[int]gpu.Activity{1: {Load: 100}}) {
		t.Errorf("got %v", got)
	}
	tree.Write(arc+"/power/runtime_status", "suspended", inCPU+"/drm/card1/power/rc6_residency_ms", "9")
	if got := vendor.Activity(t.Context(), devices); !maps.Equal(got, map[int]gpu.Activity{0: {Load: 100}, 1: {}}) {
		t.Errorf("got %v", got)
	}

	tree.Remove("/sys/class/drm/renderD128")
	if vendor.SelfTest(t.Context(), devices[0]) != nil || vendor.SelfTest(t.Context(), devices[1]) == nil {
		t.Error("the health checks do not tell the cards apart")
	}
}

func TestACardsOwnMemoryCountsBeforeTheSystems(t *testing.T) {
	region := func(class uint16, size uint64) []byte {
		bytes := make([]byte, regionBytes)
		binary.NativeEndian.PutUint16(bytes, class)
		binary.NativeEndian.PutUint64(bytes[sizeOffset:], size)
		return bytes
	}
	system, tile := region(systemClass, 32<<30), region(cardClass, 8<<30)
	if alone, withTiles := totalOf(system), totalOf(slices.Concat(system, tile, tile)); alone != 32<<30 || withTiles != 16<<30 {
		t.Errorf("got %s and %s", alone, withTiles)
	}
}
