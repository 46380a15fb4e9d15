package supervisor

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"gpurepro/runner/internal/exitwatch"
	"gpurepro/runner/internal/proctree"
)

func shellArguments(script string) []string { return []string{"sh", "-c", script} }

// IsShell reports whether a process is the shell that runs script, or a subshell of it. Those are ours, and their
// memory is not the program's.
func IsShell(id int, script string) bool {
	arguments, _ := os.ReadFile(fmt.Sprint("/proc/", id, "/cmdline"))
	return string(arguments) == strings.Join(shellArguments(script), "\x00")+"\x00"
}

// watchExits returns nil if no watch is wanted, or none can be had.
func (r Request) watchExits() *exitwatch.Watch {
	if !r.ExactPeaks || !r.sandboxed() {
		return nil
	}
	watch, _ := exitwatch.New(func(id int) bool { return IsShell(id, r.Script) })
	return watch
}

// peaks takes the watch, if any, and the most resident memory that the kernel reported for a child that was reaped.
func peaks(watch *exitwatch.Watch, reaped int64, report Report) exitwatch.Peaks {
	var found exitwatch.Peaks
	if watch != nil {
		found = watch.Finish(report.Status != 0 && !report.Killed)
	}
	// A child's figure starts from our own, which the kernel counts only roughly.
	if !found.Complete && reaped > 2*proctree.Figures(os.Getpid())["VmHWM"] {
		found.Resident = max(found.Resident, reaped)
	}
	return found
}

// openSegments opens the list of System V shared memory, which shows the sandbox's segments to whoever reads it
// through this descriptor. It returns 0 if there is none.
func (r Request) openSegments() int {
	if !r.sandboxed() {
		return 0
	}
	fd, _ := syscall.Open("/proc/sysvipc/shm", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	return max(fd, 0)
}
