package runner

import (
	"context"
	"maps"
	"slices"
	"sync"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/amd"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/gpu/drm"
	"gpurepro/runner/internal/gpu/intel"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/survey"
)

// thisMachine is where drivers describe their GPUs.
var thisMachine survey.Root

// vendors is the table of the makers whose GPUs get seats, in the order in which those are numbered.
var vendors = []gpu.Vendor{cuda.Vendor{}, amd.Vendor{}, intel.Vendor{}}

// vendorOf returns nil for the device that stands for no GPU.
func vendorOf(device gpu.Device) gpu.Vendor {
	for _, vendor := range vendors {
		if vendor.Maker() == device.Maker {
			return vendor
		}
	}
	return nil
}

func madeBy(vendor gpu.Vendor, devices []gpu.Device) []gpu.Device {
	return slices.DeleteFunc(slices.Clone(devices), func(d gpu.Device) bool { return d.Maker != vendor.Maker() })
}

// findGPUs lists the GPUs that this process may use, and the serial numbers of all the machine's cards.
func findGPUs(ctx context.Context) (devices []gpu.Device, serials []string) {
	next := 0
	for _, vendor := range vendors {
		var asking sync.WaitGroup
		asking.Go(func() { serials = append(serials, vendor.Serials(ctx)...) })
		first := next
		for _, device := range vendor.Devices(ctx) {
			device.Index += first
			devices, next = append(devices, device), max(next, device.Index+1)
		}
		asking.Wait()
	}
	return devices, serials
}

// showDrivers adds what the GPUs' drivers need to a sandbox.
func showDrivers(config *sandbox.Config) {
	all := []gpu.Access{drm.Access(thisMachine)}
	for _, vendor := range vendors {
		all = append(all, vendor.Access())
	}
	config.Links = map[string]string{}
	for _, access := range all {
		config.DeviceNodes = append(config.DeviceNodes, access.DeviceNodes...)
		config.Folders = append(config.Folders, access.Folders...)
		maps.Copy(config.Links, access.Links)
	}
}

// gpuSelection returns the variables that show a command these GPUs and no others.
func gpuSelection(gpus []gpu.Device) variables {
	selection := variables{}
	for _, vendor := range vendors {
		maps.Copy(selection, vendor.Selection(madeBy(vendor, gpus)))
	}
	return selection
}

// toolkitsFor lists the toolkits with which a GPU has a seat: those of its maker's API, or else none.
func (r *Runner) toolkitsFor(device gpu.Device, all []gpu.Toolkit) []gpu.Toolkit {
	of := func(api repro.Need) []gpu.Toolkit {
		return slices.DeleteFunc(slices.Clone(all), func(t gpu.Toolkit) bool { return t.API != api })
	}
	if own := of(device.API); len(own) > 0 {
		return own
	}
	// A machine with no NVIDIA GPU can still compile for one, and any of its toolkits is as good as another.
	hasNVIDIA := slices.ContainsFunc(r.gpus, func(d gpu.Device) bool { return d.Maker == gpu.NVIDIA })
	if compilers := of(repro.NeedCUDA); len(compilers) > 0 && !hasNVIDIA {
		return compilers[:1]
	}
	return []gpu.Toolkit{{}}
}

func recordToolkit(machine *repro.Machine, toolkit gpu.Toolkit) {
	if toolkit.API == repro.NeedHIP {
		machine.HIP = toolkit.Version
	} else {
		machine.Toolkit = toolkit.Version
	}
}
