package runner

import (
	"context"

	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/gpu/hip"
	"gpurepro/runner/internal/gpu/opencl"
	"gpurepro/runner/internal/gpu/vulkan"
)

// apis is the table of GPU APIs. The rest of this package knows an API only by its row, except that
// CUDA's is the one toolkit that can be installed.
var apis = []gpu.API{cuda.API, opencl.API, vulkan.API, hip.API}

func findToolkits(ctx context.Context) (toolkits []gpu.Toolkit) {
	for _, api := range apis {
		if api.Toolkits != nil {
			toolkits = append(toolkits, api.Toolkits(ctx)...)
		}
	}
	return toolkits
}
