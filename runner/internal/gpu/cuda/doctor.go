package cuda

import (
	"cmp"
	"fmt"
	"slices"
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
	"cmd:cuda-gdb":          "cuda-gdb",
	"cmd:cuobjdump":         "cuda-cuobjdump",
	"cmd:nvdisasm":          "cuda-nvdisasm",
}

func describe(seats []gpu.Seat, row func(label, value string)) {
	if !slices.ContainsFunc(seats, func(seat gpu.Seat) bool { return seat.Machine.HasNVIDIA() }) {
		row("CUDA toolkit", cmp.Or(seats[0].Machine.Toolkit, "none"))
	}
}

func (v Vendor) remedy(need repro.Need, machine repro.Machine) string {
	if (need == repro.NeedCUDA || need == repro.NeedNVIDIA) && !machine.HasNVIDIA() {
		return v.driverRemedy()
	}
	name, inToolkit := toolkitPackages[need]
	if version := strings.Split(machine.Toolkit, "."); inToolkit && len(version) > 1 {
		return fmt.Sprintf("sudo apt-get install %s-%s-%s", name, version[0], version[1])
	}
	if kind, _ := need.Split(); inToolkit || kind == string(repro.NeedCUDA) || need == "cmd:nvcc" {
		return v.toolkitRemedy()
	}
	return ""
}

func (v Vendor) driverRemedy() string {
	const needs = "needs an NVIDIA GPU whose driver nvidia-smi can reach; "
	switch {
	case v.Root.IsWSL():
		return needs + "install that in Windows and none in Linux, and then run wsl --shutdown there"
	case v.Root.IsJetson():
		return "sudo apt-get install nvidia-jetpack, and join the group video"
	case v.Root.Distribution() == "ubuntu":
		return needs + "sudo ubuntu-drivers install"
	case v.Root.Distribution() == "debian":
		return needs + "from Debian's non-free: sudo apt-get install nvidia-driver nvidia-smi libcuda1"
	}
	return needs + "install your distribution's package of it"
}

func (v Vendor) toolkitRemedy() string {
	const download = "install the CUDA toolkit from https://developer.nvidia.com/cuda-downloads"
	switch {
	case v.Root.IsWSL():
		return download + ", as built for WSL-Ubuntu, since the others bring a driver that breaks Windows' own"
	case v.Root.IsJetson():
		return "sudo apt-get install nvidia-jetpack"
	}
	return download + ", or set CUDA_HOME"
}
