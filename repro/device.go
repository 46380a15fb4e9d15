package repro

import (
	"errors"
	"slices"
)

// These bound what evidence may say of devices.
const (
	maxCaseDevices     = 8
	maxDeviceTextBytes = 1000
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

// IsGPU is false for a device that is the CPU.
func (d Device) IsGPU() bool { return d.Kind == GPUDevice }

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
