package repro

import (
	"errors"
	"slices"
	"strings"

	"gpurepro/internal/needs"
	"gpurepro/internal/words"
)

// These bound what evidence may say of devices.
const (
	maxCaseDevices     = 8
	maxDeviceTextBytes = 1000
	maxCauseLength     = 400
)

// A DeviceKind says what does a device's work.
type DeviceKind string

// The kinds of device.
const (
	GPUDevice DeviceKind = "gpu"
	CPUDevice DeviceKind = "cpu"
)

// A Device is one on which a small kernel gave the right answer, through one API, where repros run.
type Device struct {
	API    Need       `json:"api"`
	Vendor string     `json:"vendor"`
	Name   string     `json:"name"`
	Driver string     `json:"driver"` // with its version
	Kind   DeviceKind `json:"kind"`
}

var apiNames = map[Need]string{NeedCUDA: "CUDA", NeedOpenCL: "OpenCL", NeedVulkan: "Vulkan", NeedHIP: "HIP"}

// APIName spells the device's API as people write it.
func (d Device) APIName() string {
	if name, known := apiNames[d.API]; known {
		return name
	}
	return string(d.API)
}

// String names the device and its driver.
func (d Device) String() string {
	if d.Driver == "" {
		return d.Name
	}
	return d.Name + ", driver " + d.Driver
}

// DevicesOf lists those of one API, of which a run gets the first.
func (m Machine) DevicesOf(api Need) []Device {
	return slices.DeleteFunc(slices.Clone(m.Devices), func(d Device) bool { return d.API != api })
}

// givesGPU reports whether each API that is wanted has a GPU behind it. If none is wanted, any API will do.
func (m Machine) givesGPU(wanted []Need) bool {
	isGPU := func(d Device) bool { return d.Kind == GPUDevice }
	for _, need := range wanted {
		if _, isAPI := apiNames[need]; isAPI && !slices.ContainsFunc(m.DevicesOf(need), isGPU) {
			return false
		}
	}
	return slices.ContainsFunc(m.Devices, isGPU)
}

func (m Machine) facts(wanted []Need) needs.Facts {
	return needs.Facts{
		NVIDIA: m.HasNVIDIA(), Driver: m.Driver, Toolkit: m.Toolkit, Capability: m.Capability,
		GPUMemory: int64(m.GPUMemory), GPUs: m.GPUs, WorkingGPU: m.givesGPU(wanted),
		OpenCL: len(m.OpenCL) > 0 || len(m.DevicesOf(NeedOpenCL)) > 0,
		AMD:    m.HasAMD(),
		Works:  func(api string) bool { return len(m.DevicesOf(Need(api))) > 0 },
	}
}

// Cause says why the machine's self-tests ruled out the needs that it lacks, of all that are wanted.
// It is empty if they did not.
func (m Machine) Cause(lacks, wanted []Need) string {
	var causes []string
	for _, need := range lacks {
		causes = append(causes, m.Unusable[need.kind()])
	}
	if slices.Contains(lacks, NeedGPU) {
		causes = append(causes, m.Unusable[NeedNVIDIA])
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
	if cause == "" {
		return DescribeNeeds(lacks)
	}
	return DescribeNeeds(lacks) + ": " + words.Clip(strings.Join(strings.Fields(cause), " "), maxCauseLength)
}

// devicesGiven lists those that a case's commands were given, or with no name, those of all cases.
func (r *Record) devicesGiven(caseName string) (given []Device) {
	for _, step := range r.Steps {
		for _, device := range step.Devices {
			if (caseName == "" || step.Case == caseName) && !slices.Contains(given, device) {
				given = append(given, device)
			}
		}
	}
	return given[:min(len(given), maxCaseDevices)]
}

// use records the devices of a run. Those that its packages or variables brought replace the machine's own.
func (m *Machine) use(given []Device) {
	m.Used = given
	for _, device := range given {
		if !slices.Contains(m.Devices, device) {
			replaced := func(own Device) bool { return own.API == device.API && !slices.Contains(given, own) }
			m.Devices = append(slices.DeleteFunc(slices.Clone(m.Devices), replaced), device)
		}
	}
}

func checkDevices(devices []Device) error {
	tooLong := func(d Device) bool {
		return len(d.API)+len(d.Vendor)+len(d.Name)+len(d.Driver)+len(d.Kind) > maxDeviceTextBytes
	}
	if len(devices) > maxCaseDevices || slices.ContainsFunc(devices, tooLong) {
		return errors.New("its devices are too many, or their names too long")
	}
	return nil
}

// BeyondConfiguration reports whether machines with this one's Configuration could give a run another device.
// The configuration has no Vulkan driver, and does not say which of its OpenCL platforms work.
func (m Machine) BeyondConfiguration(d Device) bool {
	return d.API != NeedCUDA && (d.API != NeedOpenCL || m.HasGPU() && d.Kind == CPUDevice)
}
