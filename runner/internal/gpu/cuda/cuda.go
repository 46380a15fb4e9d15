// Package cuda is all that the runner knows of CUDA and of NVIDIA's GPUs.
package cuda

import (
	"embed"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

const visibleVariable = "CUDA_VISIBLE_DEVICES"

//go:embed tracer
var tracerSources embed.FS

// API is CUDA's row in the runner's table.
var API = gpu.API{
	Name:      "CUDA",
	Need:      repro.NeedCUDA,
	Maker:     gpu.NVIDIA,
	Toolkits:  findToolkits,
	Folders:   func() []string { return []string{"/etc/nvcc.profile"} },
	SelfTests: selfTests,
	WhyNoGPU:  whyNoGPU,

	OwnersVariables: []string{"NVCC_CCBIN", "NVCC_PREPEND_FLAGS"},
	Tracer: &gpu.Tracer{
		Sources:  tracerSources,
		LoadedBy: []string{"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"},
	},
	Stacks: kernelStacks,
	Doctor: gpu.Doctor{
		Describe: describe,
		Extras:   []repro.Need{"lib:cupti", "cmd:compute-sanitizer", "cmd:cuda-gdb", "cmd:cuobjdump", "cmd:nvdisasm"},
		Remedy:   Vendor{}.remedy,
	},
}
