// Package hip is all that the runner knows of HIP, on AMD's GPUs.
package hip

import (
	"embed"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

//go:embed selftest
var selfTestSources embed.FS

var selfTestFiles = gpu.SelfTestFiles(selfTestSources)

// API is HIP's row in the runner's table.
var API = gpu.API{
	Name:     "HIP",
	Need:     repro.NeedHIP,
	Maker:    gpu.AMD,
	Toolkits: findToolkits,
	SelfTests: []gpu.SelfTest{
		{
			Proves: repro.NeedHIP, UsesToolkit: true, Files: selfTestFiles,
			Build: "hipcc toolkit.hip -o selftest", Run: "./selftest",
		},
		{Proves: repro.NeedAMD, Files: selfTestFiles, Build: "true", Run: "sh driver.sh"},
	},
	OwnersVariables: []string{"HSA_OVERRIDE_GFX_VERSION"},
	Doctor:          gpu.Doctor{Remedy: remedy},
}

func remedy(need repro.Need, _ repro.Machine) string {
	if need == repro.NeedHIP || need == "cmd:hipcc" {
		return "install ROCm from https://rocm.docs.amd.com, or your distribution's hipcc; or set ROCM_PATH"
	}
	return ""
}
