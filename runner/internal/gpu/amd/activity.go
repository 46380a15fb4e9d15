package amd

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/drm"
)

// Uses knows only the programs that use ROCm.
func (v Vendor) Uses(context.Context) ([]gpu.Use, error) { return v.usesOf("*"), nil }

func (v Vendor) usesOf(nodeID string) (uses []gpu.Use) {
	for _, file := range v.Root.Glob("/sys/devices/virtual/kfd/kfd/proc/*/vram_" + nodeID) {
		process, _ := strconv.Atoi(path.Base(path.Dir(file)))
		if bytes, _ := v.Root.Number(file); bytes > 0 {
			uses = append(uses, gpu.Use{Process: process, Memory: repro.Size(bytes)})
		}
	}
	return uses
}

func (v Vendor) Activity(_ context.Context, devices []gpu.Device) map[int]gpu.Activity {
	all := map[int]gpu.Activity{}
	for _, device := range devices {
		card, err := drm.Find(v.Root, device)
		if err != nil {
			continue
		}
		var activity gpu.Activity
		if !card.IsAsleep() {
			activity.Load, _ = strconv.Atoi(card.Text("gpu_busy_percent"))
			activity.Program = v.programOn(card)
		}
		all[device.Index] = activity
	}
	return all
}

func (v Vendor) programOn(card drm.Card) string {
	nodes := v.allComputeNodes()
	if i := slices.IndexFunc(nodes, isOf(card)); i >= 0 {
		for _, use := range v.usesOf(nodes[i].id) {
			return gpu.NameProcess(use.Process, v.Root.Text(fmt.Sprint("/proc/", use.Process, "/comm")))
		}
	}
	return ""
}
