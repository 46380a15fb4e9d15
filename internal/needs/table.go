package needs

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const moduleShape = `[A-Za-z_]\w*(\.[A-Za-z_]\w*)*`

// The shapes of values.
var (
	nothing = regexp.MustCompile(`^$`)
	name    = regexp.MustCompile(`^\w[\w.+-]{0,63}$`)
	module  = regexp.MustCompile(`^` + moduleShape + `$`)
	version = regexp.MustCompile(`^\d{1,3}(\.\d{1,4}){0,2}$`)
	count   = regexp.MustCompile(`^[1-9]\d{0,3}$`)
	size    = regexp.MustCompile(`^[\d.]+[KMGT]i?B$`)

	bounded       = regexp.MustCompile(`^` + boundsShape + `$`)
	boundedModule = regexp.MustCompile(`^` + moduleShape + boundsShape + `$`)
)

var table = []Form{
	{
		prefix: "cuda", value: nothing, words: "CUDA (an NVIDIA GPU, its driver and nvcc)",
		metBy: hasCUDA, onlyToBuild: driverSuffices,
	},
	{
		prefix: "nvidia", value: nothing, words: "an NVIDIA GPU and its driver", Feature: "nvidia",
		metBy: func(machine Facts, _ Need) bool { return machine.NVIDIA },
	},
	{
		prefix: "hip", value: nothing, words: "HIP (an AMD GPU, its driver and hipcc)", Feature: "hip",
		metBy: passedSelfTest,
	},
	{
		prefix: "amd", value: nothing, words: "an AMD GPU and its driver", Feature: "amd",
		metBy: func(machine Facts, _ Need) bool { return machine.AMD },
	},
	{
		prefix: "opencl", value: nothing, words: "an OpenCL platform",
		metBy: func(machine Facts, _ Need) bool { return machine.OpenCL },
	},
	{prefix: "vulkan", value: nothing, words: "a Vulkan device", Feature: "vulkan", metBy: passedSelfTest},
	{
		prefix: "gpu", value: nothing, words: "a working GPU", Feature: "gpu",
		metBy: func(machine Facts, _ Need) bool { return machine.WorkingGPU },
	},
	{
		prefix: "lib:", value: name, example: "NAME", words: "the library VALUE",
		Probe: `echo 'int main(void) { return 0; }' >probe.c && cc probe.c -Wl,--allow-shlib-undefined "-l$NEED"`,

		onlyToBuild: func(PrebuiltRun, string) bool { return true },
	},
	{
		prefix: "cmd:", value: name, example: "NAME", words: "the command VALUE",
		Probe: `command -v "$NEED"`, onlyToBuild: neverRun,
	},
	{
		prefix: "python:", value: module, example: "MODULE", words: "the Python module VALUE",
		Probe: pythonProbe, Volatile: true, // pip changes none of those folders.
	},
	{
		prefix: "python:", value: boundedModule, example: "numpy>=2", words: "the Python module VALUE BOUNDS",
		Probe: pythonProbe, Volatile: true, Feature: "python_bounds",
	},
	{
		prefix: "cuda>=", value: version, example: "12.4", words: "an NVIDIA GPU with CUDA BOUNDS",
		metBy: hasCUDA, onlyToBuild: driverSuffices,
	},
	{
		prefix: "cuda", value: bounded, example: "==12.4", words: "an NVIDIA GPU with CUDA BOUNDS",
		metBy: hasCUDA, onlyToBuild: driverSuffices, Feature: "cuda_bounds",
	},
	{
		prefix: "driver", value: bounded, example: ">=550", words: "an NVIDIA GPU with driver BOUNDS",
		metBy: func(machine Facts, n Need) bool { return machine.NVIDIA && n.Bounds().Allow(machine.Driver) },

		Feature: "driver",
	},
	{
		prefix: "sm>=", value: count, example: "80", words: "a GPU of sm_VALUE or later",
		metBy: func(machine Facts, n Need) bool {
			return machine.NVIDIA && n.Bounds().Allow(strings.ReplaceAll(machine.Capability, ".", ""))
		},
	},
	{
		prefix: "vram>=", value: size, example: "16GiB", words: "a GPU with VALUE of memory",
		check: checkSize, metBy: hasMemory,
	},
	{
		prefix: "gpus>=", value: count, example: "2", words: "VALUE GPUs",
		metBy: func(machine Facts, n Need) bool { return n.Bounds().Allow(strconv.Itoa(machine.GPUs)) },
	},
}

func passedSelfTest(machine Facts, n Need) bool { return machine.Works(n.prefix) }

func hasCUDA(machine Facts, n Need) bool {
	return machine.NVIDIA && n.Bounds().Allow(machine.Toolkit)
}

func hasMemory(machine Facts, n Need) bool {
	bytes, _ := humanize.ParseBytes(n.Value) // The manifest was checked when it was loaded.
	return machine.GPUMemory > 0 && uint64(machine.GPUMemory) >= bytes
}

func checkSize(value string) error {
	if bytes, err := humanize.ParseBytes(value); err != nil || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 16GiB", value)
	}
	return nil
}

func driverSuffices(run PrebuiltRun, _ string) bool { return run.NVIDIA }

func neverRun(run PrebuiltRun, command string) bool {
	return !slices.Contains(strings.Fields(strings.Join(run.Commands, " ")), command)
}
