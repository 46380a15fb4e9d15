package cuda

import (
	"cmp"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

const deviceTree = "/sys/firmware/devicetree/base"

// jetsonCapabilities has that of each chip, as the device tree names it.
var jetsonCapabilities = map[string]string{"tegra210": "5.3", "tegra186": "6.2", "tegra194": "7.2", "tegra234": "8.7"}

// jetsonAccess leaves out the nodes of the board's cameras and video engines.
var jetsonAccess = gpu.Access{
	DeviceNodes: []string{"/dev/nvmap", "/dev/nvgpu/*/*", "/dev/nvhost-*gpu", "/dev/nvhost-ctrl", "/dev/host1x-fence"},
	Folders: []string{
		"/etc/nv_tegra_release", "/sys/devices/soc0", "/sys/module/tegra_fuse",
		deviceTree + "/compatible", deviceTree + "/model",
	},
}

// jetsonGPU describes the GPU of a board up to Orin, whose nvidia-smi is missing or knows almost nothing.
// Later boards have the same driver as a card.
func (v Vendor) jetsonGPU() (_ gpu.Device, found bool) {
	chip := survey.Find(v.Root.Text(deviceTree+"/compatible"), `nvidia,(tegra\d+)`)
	device := gpu.Device{
		API: repro.NeedCUDA, Selector: "0", Capability: jetsonCapabilities[chip],
		Name:   cmp.Or(v.Root.Text(deviceTree+"/model"), "NVIDIA Jetson"),
		Memory: survey.Memory(), // The GPU shares it with the CPU.
	}
	// The driver's version is that of Jetson Linux, from a line such as "# R35 (release), REVISION: 4.1, GCID: …".
	release := v.Root.Text("/etc/nv_tegra_release")
	device.Driver = strings.Trim(survey.Find(release, `R(\d+)`)+"."+survey.Find(release, `REVISION: ([\d.]+)`), ".")
	return device, v.Root.Has("/dev/nvhost-ctrl-gpu", "/dev/nvgpu/igpu0/ctrl")
}

func (v Vendor) jetsonActivity() map[int]gpu.Activity {
	const platform = "/sys/devices/platform"
	for _, file := range v.Root.Glob("/sys/devices/gpu.0/load", platform+"/gpu.0/load", platform+"/*/*.gpu/load") {
		if thousandths, found := v.Root.Number(file); found {
			return map[int]gpu.Activity{0: {Load: int(thousandths / 10)}}
		}
	}
	return nil
}
