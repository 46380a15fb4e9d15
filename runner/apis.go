package runner

import (
	"context"
	"sync"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/gpu/opencl"
)

// apis is the table of GPU APIs. The rest of this package knows an API only by its row, except that
// CUDA's is the one toolkit that can be installed.
var apis = []gpu.API{cuda.API, opencl.API}

// vendorOf returns nil for the device that stands for no GPU.
func vendorOf(device gpu.Device) gpu.Vendor {
	for _, api := range apis {
		if api.Need == device.API {
			return api.Vendor
		}
	}
	return nil
}

// findGPUs lists the GPUs that this process may use, and the serial numbers of all the machine's cards.
func findGPUs(ctx context.Context) (devices []gpu.Device, serials []string) {
	for _, api := range apis {
		if api.Vendor == nil {
			continue
		}
		var both sync.WaitGroup
		both.Go(func() { devices = append(devices, api.Vendor.Devices(ctx)...) })
		both.Go(func() { serials = append(serials, api.Vendor.Serials(ctx)...) })
		both.Wait()
	}
	return devices, serials
}

func findToolkits(ctx context.Context) (toolkits []gpu.Toolkit) {
	for _, api := range apis {
		if api.Toolkits != nil {
			toolkits = append(toolkits, api.Toolkits(ctx)...)
		}
	}
	return toolkits
}
