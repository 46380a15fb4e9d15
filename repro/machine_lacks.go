package repro

import (
	"cmp"
	"slices"
	"strings"

	"gpurepro/internal/needs"
	"gpurepro/internal/words"
)

const maxCauseLength = 400

var (
	// portableAPIs reach a GPU without its maker's own API, and so may work where that does not.
	portableAPIs = []Need{NeedOpenCL, NeedVulkan}
	// hardwareNeeds, without their bounds, ask for a GPU and name no API.
	hardwareNeeds = []Need{NeedGPU, "driver", "sm", "vram", "gpus"}
	// makersNeeds ask for one maker's GPU, which says more than NeedGPU does.
	makersNeeds = []Need{NeedCUDA, NeedNVIDIA, NeedHIP, NeedAMD}
)

// givesGPU reports whether each API that is wanted has a GPU behind it. If none is wanted, any API will do.
func (m Machine) givesGPU(wanted []Need) bool {
	for _, need := range wanted {
		if _, isAPI := apiNames[need]; isAPI && !slices.ContainsFunc(m.DevicesOf(need), Device.IsGPU) {
			return false
		}
	}
	return slices.ContainsFunc(m.Devices, Device.IsGPU)
}

// driverFault is why the GPU failed the self-test of its maker's own driver, if it did.
func (m Machine) driverFault() string {
	if m.HasAMD() {
		return m.Unusable[NeedAMD]
	}
	if m.HasNVIDIA() || !m.HasGPU() {
		return m.Unusable[NeedNVIDIA]
	}
	return ""
}

// GPUFails reports whether self-tests have shown that a repro with these needs cannot use the machine's GPU.
// One that names no API is taken to use that of the GPU's maker.
func (m Machine) GPUFails(wanted []Need) bool {
	portable := slices.ContainsFunc(wanted, func(n Need) bool { return slices.Contains(portableAPIs, n) })
	return m.driverFault() != "" && !(portable && m.givesGPU(wanted))
}

func (m Machine) facts(wanted []Need) needs.Facts {
	if m.GPUFails(wanted) {
		m.GPU, m.GPUMaker, m.GPUMemory, m.GPUs = "", "", 0, 0
		m.Devices = slices.DeleteFunc(slices.Clone(m.Devices), func(d Device) bool {
			return d.IsGPU() && !slices.Contains(wanted, d.API)
		})
	}
	return needs.Facts{
		NVIDIA: m.HasNVIDIA(), Driver: m.Driver, Toolkit: m.Toolkit, Capability: m.Capability,
		GPUMemory: int64(m.GPUMemory), GPUs: m.GPUs, WorkingGPU: m.givesGPU(wanted),
		OpenCL: len(m.OpenCL) > 0 || len(m.DevicesOf(NeedOpenCL)) > 0,
		AMD:    m.HasAMD(),
		Works:  func(api string) bool { return len(m.DevicesOf(Need(api))) > 0 },
	}
}

// WhyUntested says why no self-test has shown that the machine meets a need, or returns "".
func (m Machine) WhyUntested(need Need) string {
	switch kind := need.kind(); {
	case kind == NeedCUDA:
		return m.Untested[NeedNVIDIA]
	case slices.Contains(hardwareNeeds, kind):
		return cmp.Or(m.Untested[NeedNVIDIA], m.Untested[NeedAMD])
	default:
		return m.Untested[kind]
	}
}

// Cause says why the machine's self-tests ruled out the needs that it lacks, of all that are wanted.
// It is empty if they did not.
func (m Machine) Cause(lacks, wanted []Need) string {
	var causes []string
	for _, need := range lacks {
		causes = append(causes, cmp.Or(m.Unusable[need.kind()], m.WhyUntested(need)))
		if slices.Contains(hardwareNeeds, need.kind()) {
			causes = append(causes, m.driverFault())
		}
	}
	if slices.Contains(lacks, NeedGPU) {
		for _, need := range wanted {
			causes = append(causes, m.CPUOnly[need])
		}
	}
	slices.Sort(causes)
	return strings.TrimPrefix(strings.Join(slices.Compact(causes), "; "), "; ")
}

// DescribeLacks lists needs that the machine lacks as the end of a sentence, with their Cause.
func (m Machine) DescribeLacks(lacks, wanted []Need) string {
	return describeLacks(lacks, m.Cause(lacks, wanted))
}

func describeLacks(lacks []Need, cause string) string {
	if slices.ContainsFunc(lacks, func(n Need) bool { return slices.Contains(makersNeeds, n.kind()) }) {
		lacks = slices.DeleteFunc(slices.Clone(lacks), func(n Need) bool { return n == NeedGPU })
	}
	if cause == "" {
		return DescribeNeeds(lacks)
	}
	var phrases []string
	for _, need := range lacks {
		if need == NeedCUDA || need == NeedHIP { // The cause says more than a list of what these consist of.
			phrases = append(phrases, "working "+apiNames[need])
		} else {
			phrases = append(phrases, need.Describe())
		}
	}
	return words.List(phrases) + ": " + words.Clip(strings.Join(strings.Fields(cause), " "), maxCauseLength)
}
