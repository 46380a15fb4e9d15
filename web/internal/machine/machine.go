// Package machine lists what is known of where a run happened, for showing and for comparing.
package machine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
)

// None is the value of something that a machine is known to lack. What is unknown is empty.
const None = "none"

// maxLibraries bounds the list on a page, since a Python program can load hundreds.
const maxLibraries = 200

// Facts describes a machine. It gives the same names in the same order for every machine, and for nil.
func Facts(m *repro.Machine) []repro.Field {
	known := m != nil
	m = cmp.Or(m, &repro.Machine{})
	var facts []repro.Field
	add := func(name string, recorded bool, value string) {
		if !known || !recorded {
			value = ""
		}
		facts = append(facts, repro.Field{Name: name, Value: value})
	}
	add("Device used", len(m.Used) > 0, describeUsed(m.Used))
	add("GPU", true, cmp.Or(m.GPU, None))
	add("GPUs", m.GPUs > 0, strconv.Itoa(m.GPUs))
	add("Compute capability", true, m.Capability)
	add("GPU memory", m.GPUMemory > 0, m.GPUMemory.String())
	add("Driver", true, cmp.Or(m.Driver, None))
	add("CUDA toolkit", true, cmp.Or(m.Toolkit, None))
	add("HIP toolkit", true, m.HIP)
	add("Other work on the GPU", m.GPUShared != nil, yesOrNo(m.GPUShared != nil && *m.GPUShared))
	add("OpenCL", true, cmp.Or(strings.Join(m.OpenCL, "; "), None))
	add("Vulkan", m.Devices != nil, cmp.Or(describe(m.DevicesOf(repro.NeedVulkan)), None))
	add("Compiler", true, m.Compiler)
	add("Owner's settings", true, strings.Join(m.Settings, "; "))
	add("Distribution", true, m.Distribution)
	add("Kernel", true, m.Kernel)
	add("CPU", true, m.CPU)
	add("Architecture", true, m.Arch)
	add("Sandboxed", true, yesOrNo(m.Sandboxed))
	return facts
}

func describe(devices []repro.Device) string {
	var phrases []string
	for _, device := range devices {
		phrases = append(phrases, device.String())
	}
	return strings.Join(phrases, "; ")
}

func describeUsed(devices []repro.Device) string {
	var phrases []string
	for _, device := range devices {
		phrases = append(phrases, device.APIName()+" on "+device.String())
	}
	return strings.Join(phrases, "; ")
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

// Libraries names those that the cases' own attempts were seen to load. It leaves out builds, warm-ups, traced
// attempts and the steps of a diagnosis.
func Libraries(r *repro.Record) []string {
	names := map[string]bool{}
	for _, step := range r.Steps {
		if step.End == nil || step.Build || !step.Counts() {
			continue
		}
		for _, name := range step.End.Libraries {
			if len(names) < maxLibraries {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
