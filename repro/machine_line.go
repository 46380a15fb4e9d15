package repro

import (
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/words"
)

const maxDriverNameBytes = 60

var (
	poclVersion = regexp.MustCompile(`(?i)\bPoCL (\d+\.\d+)`)
	mesaVersion = regexp.MustCompile(`\bMesa (\d+(\.\d+)+)`)
	cpuFamily   = regexp.MustCompile(`Xeon|EPYC|Threadripper|Ryzen( [3579]\b)?|Core (i[3579]|Ultra)|Celeron|Pentium|` +
		`Raspberry Pi( \d)?`)
)

// String describes the machine in one short line, which leads with what does the work.
func (m Machine) String() string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	var others []Device // than the GPU
	var apis []string
	usesGPU := m.HasGPU() && len(m.Used) == 0
	for _, d := range m.Used {
		switch {
		case !m.isOwnGPU(d):
			others = append(others, d)
		case d.API == NeedCUDA || d.API == NeedHIP: // its toolkit's version names it
			usesGPU = true
		default:
			usesGPU, apis = true, append(apis, d.APIName())
		}
	}
	switch failed := len(m.Used) == 0 && m.driverFault() != ""; {
	case failed && usesGPU:
		add("", m.GPU+" (failed its self-test)")
	case failed:
		add("", "No usable GPU")
	case usesGPU:
		add("", m.GPU)
	}
	if usesGPU {
		add("driver ", m.Driver)
	}
	if !usesGPU || len(others) > 0 {
		add("", m.describeWithoutGPU(others))
	}
	add("", words.List(slices.Compact(apis)))
	// A toolkit says nothing of a run that used only other APIs.
	if len(m.Used) == 0 || len(m.Used) > len(others)+len(apis) {
		if !m.HasGPU() && m.driverFault() != "" {
			add("nvcc ", m.Toolkit) // It still compiles.
		} else {
			add("CUDA ", m.Toolkit)
		}
		add("HIP ", m.HIP)
	}
	if usesGPU {
		add("", m.Arch)
	}
	return strings.Join(parts, " · ")
}

// isOwnGPU is false for another maker's GPU, which a repro may choose, or which has no seat of its own.
func (m Machine) isOwnGPU(d Device) bool {
	return d.IsGPU() && m.HasGPU() && (d.Vendor == m.GPUMaker || m.GPUMaker == "")
}

// describeWithoutGPU names the drivers that a run used, or else all that there are, and the CPU.
func (m Machine) describeWithoutGPU(used []Device) string {
	var drivers []string
	add := func(name string) {
		name = words.Clip(name, maxDriverNameBytes)
		if !slices.Contains(drivers, name) {
			drivers = append(drivers, name)
		}
	}
	if len(used) == 0 {
		for _, platform := range m.OpenCL {
			if !strings.HasSuffix(platform, " on no device") {
				add(platformName(platform))
			}
		}
		used = m.DevicesOf(NeedVulkan)
	}
	for _, d := range used {
		add(d.shortName())
	}
	if len(drivers) == 0 {
		return "CPU only, on " + m.describeCPU()
	}
	return words.List(drivers) + " on " + m.describeCPU()
}

func platformName(platform string) string {
	if found := poclVersion.FindStringSubmatch(platform); found != nil {
		return "PoCL " + found[1]
	}
	name, _, _ := strings.Cut(platform, " (")
	return name
}

// shortName is the driver's name for a device that is the CPU, since the device's own only repeats the CPU's.
func (d Device) shortName() string {
	pocl, mesa := poclVersion.FindStringSubmatch(d.Driver), mesaVersion.FindStringSubmatch(d.Driver)
	switch {
	case d.Kind != CPUDevice:
		return d.Name
	case pocl != nil:
		return "PoCL " + pocl[1]
	case mesa != nil && d.API == NeedVulkan:
		return "lavapipe " + mesa[1]
	default:
		return strings.TrimSpace(d.Vendor + " " + d.APIName() + " " + d.Driver)
	}
}

func (m Machine) describeCPU() string {
	switch family := cpuFamily.FindString(strings.ReplaceAll(m.CPU, "(TM)", "")); {
	case family == "EPYC":
		return "an " + family
	case family != "":
		return "a " + family
	case m.Arch != "":
		return m.Arch
	default:
		return "a CPU"
	}
}
