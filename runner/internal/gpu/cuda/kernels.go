package cuda

import (
	"embed"
	"os"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

//go:embed selftest
var selfTestSources embed.FS

var selfTestFiles = gpu.SelfTestFiles(selfTestSources)

// selfTests try the toolkit, and then the driver alone, which serves Python's wheels and toolkits that we install.
var selfTests = []gpu.SelfTest{
	{
		Proves: repro.NeedCUDA, UsesToolkit: true, Files: selfTestFiles,
		Build: "nvcc -arch=native toolkit.cu -o selftest", Run: "./selftest",
	},
	{
		Proves: repro.NeedNVIDIA, Files: selfTestFiles,
		Build: "cc driver.c -o selftest -ldl", Run: "sh nodes.sh ./selftest",
		Fallback: gpu.WithPython("sh nodes.sh python3 driver.py"),
	},
}

// whyNoGPU speaks only of a driver that is loaded, and whose GPUs the owner has not hidden on purpose.
func whyNoGPU() string {
	_, moduleErr := os.Stat("/proc/driver/nvidia")
	node, nodeErr := os.Stat("/dev/nvidiactl")
	visible, restricted := os.LookupEnv(visibleVariable)
	if moduleErr != nil && nodeErr != nil || restricted && visible == "" {
		return ""
	}
	const cause = "NVIDIA's driver is loaded, but offers no GPU"
	if nodeErr != nil || node.Mode()&os.ModeCharDevice == 0 {
		return cause + ", and the device node /dev/nvidiactl is missing"
	}
	return cause
}
