// Package amd finds and watches AMD's GPUs through the amdgpu driver. It needs no part of ROCm.
package amd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/drm"
	"gpurepro/runner/internal/survey"
)

const (
	driver          = "amdgpu"
	visibleVariable = "ROCR_VISIBLE_DEVICES"
)

// Vendor is AMD's row in the runner's table.
type Vendor struct{ Root survey.Root }

func (Vendor) Maker() string { return gpu.AMD }

// Devices numbers the GPUs as ROCm does. Those that it does not support come last.
func (v Vendor) Devices(context.Context) (devices []gpu.Device) {
	nodes := v.computeNodes()
	next := len(nodes)
	for _, card := range drm.UsableCards(v.Root, driver) {
		device := card.Device(gpu.AMD)
		device.Name = cmp.Or(v.productName(card), device.Name)
		memory, _ := v.Root.Number(card.Folder + "/mem_info_vram_total")
		device.Memory = repro.Size(memory)
		if i := slices.IndexFunc(nodes, isOf(card)); i >= 0 {
			device.API, device.Index, device.Selector = repro.NeedHIP, i, strconv.Itoa(i)
			device.UUID, device.Capability = nodes[i].uuid(), nodes[i].architecture
		} else {
			device.Index = next
			next++
		}
		devices = append(devices, device)
	}
	slices.SortFunc(devices, func(a, b gpu.Device) int { return a.Index - b.Index })
	if visible, restricted := os.LookupEnv(visibleVariable); restricted {
		return gpu.OnlyVisible(devices, visible)
	}
	return devices
}

// productName asks libdrm's list, which tells apart the models that share a chip.
func (v Vendor) productName(card drm.Card) string {
	_, device := card.ID()
	revision := strings.TrimPrefix(card.Text("revision"), "0x")
	pattern := fmt.Sprintf(`(?im)^%s,\s*%s,\s*(.+)`, device, revision)
	return survey.Find(v.Root.Text("/usr/share/libdrm/amdgpu.ids"), pattern)
}

func (v Vendor) SelfTest(_ context.Context, device gpu.Device) error {
	return drm.Check(v.Root, device)
}

func (v Vendor) Serials(context.Context) (serials []string) {
	for _, card := range drm.Cards(v.Root, driver) {
		serials = append(serials, card.Text("unique_id"), card.Text("serial_number"))
	}
	for _, node := range v.allComputeNodes() {
		serials = append(serials, strconv.FormatUint(node.uniqueID, 10), node.uuid())
	}
	return slices.DeleteFunc(serials, func(serial string) bool { return len(strings.Trim(serial, "0")) < 8 })
}

// Access adds ROCm's needs to those that package drm knows. Its runtimes for HIP and OpenCL live in /opt.
func (v Vendor) Access() gpu.Access {
	if !v.Root.Has(computeDevice) {
		return gpu.Access{}
	}
	folders := []string{topology, "/sys/module/amdgpu/initstate", "/sys/module/amdgpu/version"}
	return gpu.Access{
		DeviceNodes: []string{computeDevice},
		Folders:     append(folders, v.Root.Glob("/opt/rocm*", "/opt/amdgpu*")...),
		Links:       map[string]string{"/sys/class/kfd/kfd": "../../devices/virtual/kfd/kfd"},
	}
}

func (v Vendor) Selection(devices []gpu.Device) map[string]string {
	if !v.Root.Has(computeDevice) {
		return nil
	}
	var ordinals, targets []string
	for _, device := range devices {
		if device.Selector != "" {
			ordinals, targets = append(ordinals, strconv.Itoa(len(ordinals))), append(targets, target(device))
		}
	}
	// HIP numbers the GPUs that ROCm left it. With no list of its own it would obey CUDA's, which is empty.
	selection := map[string]string{
		visibleVariable: gpu.Selectors(devices), "HIP_VISIBLE_DEVICES": strings.Join(ordinals, ","),
	}
	if len(targets) > 0 && targets[0] != "" { // Left alone, hipcc builds for every GPU, and fails if it lacks one.
		selection["HCC_AMDGPU_TARGET"] = targets[0]
	}
	return selection
}

// target is the architecture for which ROCm loads code. The owner may have a card pass for a supported relative.
func target(device gpu.Device) string {
	var major, minor, step int
	if _, err := fmt.Sscanf(os.Getenv("HSA_OVERRIDE_GFX_VERSION"), "%d.%d.%d", &major, &minor, &step); err == nil {
		return architecture(major, minor, step)
	}
	return device.Capability
}
