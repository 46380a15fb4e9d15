package runner

import (
	"context"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

const aptInstall = "sudo apt-get install "

// systemPackages meet, on Debian and Ubuntu, the needs that belong to no GPU API.
var systemPackages = map[repro.Need]string{"cmd:cc": "build-essential", "lib:openblas": "libopenblas-dev"}

// driverRemedies give an API a driver for a maker's GPUs.
var driverRemedies = map[string]map[repro.Need]string{
	gpu.NVIDIA: {
		repro.NeedVulkan: aptInstall + "libvulkan-dev libegl1 libxext6, which NVIDIA's Vulkan driver needs; " +
			"that driver is left out of its headless packages, and of containers without the capability graphics",
	},
	gpu.AMD: {
		repro.NeedOpenCL: aptInstall + "mesa-opencl-icd ocl-icd-opencl-dev, and set RUSTICL_ENABLE=radeonsi",
		repro.NeedVulkan: aptInstall + "libvulkan-dev mesa-vulkan-drivers",
	},
	gpu.Intel: {
		repro.NeedOpenCL: aptInstall + "intel-opencl-icd ocl-icd-opencl-dev",
		repro.NeedVulkan: aptInstall + "libvulkan-dev mesa-vulkan-drivers",
	},
}

// DescribeAPIs passes row what the machine has of each GPU API, in words for its owner.
func (r *Runner) DescribeAPIs(row func(label, value string)) {
	r.describeGPUs(row)
	var seats []gpu.Seat
	for _, s := range r.seats {
		seats = append(seats, gpu.Seat{GPU: s.GPU, Machine: s.Machine, Problem: s.Problem})
	}
	for _, api := range apis {
		if api.Doctor.Describe != nil {
			api.Doctor.Describe(seats, row)
		}
	}
	r.describeSelfTests(row)
}

// Remedies tells the machine's owner how to meet each of the missing needs. It adds any that would give the
// machine's APIs better evidence.
func (r *Runner) Remedies(ctx context.Context, missing []repro.Need) map[repro.Need]string {
	machine := r.seats[0].Machine
	for _, api := range apis {
		if len(api.Doctor.Extras) > 0 && len(machine.Lacks([]repro.Need{api.Need})) == 0 {
			extras, _ := r.Lacks(ctx, Job{Repro: &repro.Repro{Needs: api.Doctor.Extras}})
			missing = slices.Concat(missing, extras)
		}
	}
	remedies := map[repro.Need]string{}
	for _, need := range missing {
		remedies[need] = remedy(need, machine)
	}
	for _, s := range r.seats {
		for api, advice := range driverRemedies[s.gpu.Maker] {
			if !slices.ContainsFunc(s.Machine.DevicesOf(api), repro.Device.IsGPU) {
				remedies[api] = advice
			}
		}
		if s.gpu.API == repro.NeedHIP && s.Machine.HIP == "" {
			remedies[repro.NeedHIP] = remedy(repro.NeedHIP, s.Machine)
		}
	}
	for need, advice := range remedies {
		remedies[need] = forThisSystem(advice)
	}
	return remedies
}

// forThisSystem keeps from giving a command that the system does not have.
func forThisSystem(advice string) string {
	if thisMachine.Has("/usr/bin/apt-get") {
		return advice
	}
	return strings.Replace(advice, aptInstall, "install what Debian calls ", 1)
}

func remedy(need repro.Need, machine repro.Machine) string {
	if name, known := systemPackages[need]; known {
		return aptInstall + name
	}
	for _, api := range apis {
		if api.Doctor.Remedy == nil {
			continue
		}
		if advice := api.Doctor.Remedy(need, machine); advice != "" {
			return advice
		}
	}
	return "needs " + need.Describe()
}
