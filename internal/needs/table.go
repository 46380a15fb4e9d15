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

// The shapes of values.
var (
	nothing = regexp.MustCompile(`^$`)
	name    = regexp.MustCompile(`^\w[\w.+-]{0,63}$`)
	module  = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)
	version = regexp.MustCompile(`^\d{1,3}(\.\d{1,4}){0,2}$`)
	count   = regexp.MustCompile(`^[1-9]\d{0,3}$`)
	size    = regexp.MustCompile(`^[\d.]+[KMGT]i?B$`)
)

var table = []Form{
	{
		prefix: "cuda", value: nothing, words: "CUDA (an NVIDIA GPU, its driver and nvcc)",
		metBy: hasCUDA, onlyToBuild: driverSuffices,
	},
	{
		prefix: "nvidia", value: nothing, words: "an NVIDIA GPU and its driver",
		metBy: func(machine Facts, _ string) bool { return machine.NVIDIA },
	},
	{
		prefix: "opencl", value: nothing, words: "an OpenCL platform",
		metBy: func(machine Facts, _ string) bool { return machine.OpenCL },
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
		Probe: `python3 -c 'import importlib.util, os, sys
sys.exit(not importlib.util.find_spec(os.environ["NEED"]))'`,
		Volatile: true, // pip changes none of those folders.
	},
	{
		prefix: "cuda>=", value: version, example: "12.4", words: "an NVIDIA GPU with CUDA VALUE or later",
		metBy: hasCUDA, onlyToBuild: driverSuffices,
	},
	{
		prefix: "sm>=", value: count, example: "80", words: "a GPU of sm_VALUE or later",
		metBy: func(machine Facts, least string) bool {
			return atLeast(strings.ReplaceAll(machine.Capability, ".", ""), least)
		},
	},
	{
		prefix: "vram>=", value: size, example: "16GiB", words: "a GPU with VALUE of memory",
		check: checkSize, metBy: hasMemory,
	},
	{
		prefix: "gpus>=", value: count, example: "2", words: "VALUE GPUs",
		metBy: func(machine Facts, least string) bool { return atLeast(strconv.Itoa(machine.GPUs), least) },
	},
}

func hasCUDA(machine Facts, least string) bool {
	return machine.NVIDIA && machine.Toolkit != "" && atLeast(machine.Toolkit, least)
}

func hasMemory(machine Facts, least string) bool {
	bytes, _ := humanize.ParseBytes(least) // The manifest was checked when it was loaded.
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

// atLeast compares dotted numbers, so that 12.10 is later than 12.4.
func atLeast(version, bound string) bool {
	numbers := func(dotted string) []int {
		parts := make([]int, 3)
		for i, part := range strings.SplitN(dotted, ".", len(parts)) {
			parts[i], _ = strconv.Atoi(part)
		}
		return parts
	}
	return slices.Compare(numbers(version), numbers(bound)) >= 0
}
