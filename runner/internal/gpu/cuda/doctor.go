package cuda

import (
	"cmp"
	"fmt"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// toolkitPackages meet a need on Debian and Ubuntu, once the toolkit's version is added to their names.
var toolkitPackages = map[repro.Need]string{
	"lib:cusparse":          "libcusparse-dev",
	"lib:nvblas":            "libcublas-dev",
	"lib:cupti":             "cuda-cupti-dev",
	"cmd:compute-sanitizer": "cuda-sanitizer",
}

func describe(seats []gpu.Seat, row func(label, value string)) {
	for _, seat := range seats {
		label := fmt.Sprint("GPU ", seat.GPU)
		switch {
		case !seat.Machine.HasNVIDIA():
			row("GPU", "no NVIDIA GPU")
			row("CUDA toolkit", cmp.Or(seat.Machine.Toolkit, "none"))
		case seat.Problem != "":
			row(label, fmt.Sprintf("%s, which failed its health check: %s", seat.Machine, seat.Problem))
		default:
			row(label, seat.Machine.String())
		}
	}
}

func remedy(need repro.Need, machine repro.Machine) string {
	if need == repro.NeedCUDA && !machine.HasNVIDIA() {
		return "needs an NVIDIA GPU whose driver nvidia-smi can reach; on Ubuntu: sudo ubuntu-drivers install"
	}
	name, inToolkit := toolkitPackages[need]
	if version := strings.Split(machine.Toolkit, "."); inToolkit && len(version) > 1 {
		return fmt.Sprintf("sudo apt-get install %s-%s-%s", name, version[0], version[1])
	}
	if kind, _ := need.Split(); inToolkit || kind == string(repro.NeedCUDA) || need == "cmd:nvcc" {
		return "install the CUDA toolkit from https://developer.nvidia.com/cuda-downloads, or set CUDA_HOME"
	}
	return ""
}
