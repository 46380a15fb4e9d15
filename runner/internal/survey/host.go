// Package survey finds out what a machine has. What is missing is left empty, and is no error.
package survey

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gpurepro/repro"
)

// Host describes the system and its CPU.
func Host() repro.Machine {
	var system unix.Utsname
	unix.Uname(&system)
	return repro.Machine{
		Arch:         unix.ByteSliceToString(system.Machine[:]),
		Kernel:       "Linux " + unix.ByteSliceToString(system.Release[:]),
		Distribution: FindInFile("/etc/os-release", `(?m)^PRETTY_NAME="?([^"\n]*)`),
		CPU: cmp.Or(FindInFile("/proc/cpuinfo", `(?m)^model name\s*: (.*)`),
			FindInFile("/proc/device-tree/model", `^([^\x00]*)`)),
	}
}

// Memory is the machine's main memory.
func Memory() repro.Size {
	var system unix.Sysinfo_t
	unix.Sysinfo(&system)
	return repro.Size(system.Totalram) * repro.Size(system.Unit)
}

// OutOfMemoryKills counts the processes that the kernel has killed for memory since it started.
func OutOfMemoryKills() int {
	statistics, _ := os.ReadFile("/proc/vmstat")
	_, rest, _ := strings.Cut(string(statistics), "\noom_kill ")
	figure, _, _ := strings.Cut(rest, "\n")
	kills, _ := strconv.Atoi(figure)
	return kills
}
