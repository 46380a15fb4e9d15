package amd

import (
	"fmt"
	"slices"
	"strconv"

	"gpurepro/runner/internal/gpu/drm"
	"gpurepro/runner/internal/survey"
)

// ROCm computes through one device for all GPUs, which describes them in a folder of its own.
const (
	computeDevice = "/dev/kfd"
	topology      = "/sys/devices/virtual/kfd/kfd/topology"
)

// A computeNode is a GPU as ROCm sees it.
type computeNode struct {
	id           string // by which the driver names it in a process's folder
	renderNode   string
	architecture string
	uniqueID     uint64 // 0 on cards that have none
}

// computeNodes lists the GPUs in ROCm's order. Like ROCm, it passes over those that this process may not open.
func (v Vendor) computeNodes() []computeNode {
	return slices.DeleteFunc(v.allComputeNodes(), func(node computeNode) bool {
		return drm.Card{Root: v.Root, Node: node.renderNode}.Check() != nil
	})
}

// allComputeNodes opens no GPU, and so wakes none.
func (v Vendor) allComputeNodes() (nodes []computeNode) {
	for i := 0; v.Root.Has(fmt.Sprint(topology, "/nodes/", i)); i++ {
		folder := fmt.Sprint(topology, "/nodes/", i)
		properties := v.Root.Text(folder + "/properties")
		property := func(name string) uint64 {
			number, _ := strconv.ParseUint(survey.Find(properties, `(?m)^`+name+` (\d+)`), 10, 64)
			return number
		}
		node := computeNode{
			id: v.Root.Text(folder + "/gpu_id"), uniqueID: property("unique_id"),
			renderNode: fmt.Sprint("/dev/dri/renderD", property("drm_render_minor")),
		}
		if version := int(property("gfx_target_version")); version > 0 {
			node.architecture = architecture(version/10000, version/100%100, version%100)
		}
		if property("simd_count") > 0 { // A CPU is a node too.
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// architecture spells version 9.0.10 as gfx90a.
func architecture(major, minor, step int) string { return fmt.Sprintf("gfx%d%x%x", major, minor, step) }

func (n computeNode) uuid() string {
	if n.uniqueID == 0 {
		return ""
	}
	return fmt.Sprintf("GPU-%016x", n.uniqueID)
}

func isOf(card drm.Card) func(computeNode) bool {
	return func(node computeNode) bool { return node.renderNode == card.Node }
}
