package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gpurepro/runner/internal/proctree"
)

// faults are the signals that repro.IsCrash names. That package is too slow to initialise for a supervisor.
var faults = []syscall.Signal{
	unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGABRT, unix.SIGTRAP, unix.SIGSYS,
}

// traceWait bounds the wait for a thread to stop. One that is stuck in a driver never does.
const traceWait = 2 * time.Second

// startTraced calls fork, whose child must ask to be traced, and then follows it and all its descendants. A debugger
// would follow only one side of each fork, or else read the symbols of every program on the way.
func (in *inspector) startTraced(fork func() (int, error)) (command int, err error) {
	started := make(chan struct{})
	in.work(func() {
		command, err = fork()
		close(started)
		if crash, found := in.awaitCrash(); found {
			process := int(proctree.Figures(crash.thread)["Tgid"])
			in.leaveStopped(crash.thread, process)
			in.inspect([]int{process})
			in.found[0].Signal, in.found[0].Thread = crash.status.StopSignal(), crash.thread
		}
	})
	<-started
	return command, err
}

func (in *inspector) awaitCrash() (crash traceStop, found bool) {
	const follow = unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE |
		unix.PTRACE_O_TRACEEXEC
	known := map[int]bool{}
	for {
		var stop traceStop
		select {
		case <-in.over:
			return stop, false
		case stop = <-in.stops:
		}
		signal := stop.status.StopSignal()
		switch {
		case !known[stop.thread]: // The kernel stops each new thread once, with a signal that nobody sent.
			known[stop.thread], signal = true, 0
			unix.PtraceSetOptions(stop.thread, follow)
		case stop.status.TrapCause() > 0:
			signal = 0
		case slices.Contains(faults, signal) && !survives(stop.thread, signal):
			return stop, true
		}
		unix.PtraceCont(stop.thread, int(signal))
	}
}

// survives reports whether a thread handles or ignores a signal, as runtimes do that fault on purpose.
func survives(thread int, signal syscall.Signal) bool {
	status, _ := os.ReadFile(fmt.Sprint("/proc/", thread, "/status"))
	for line := range bytes.Lines(status) {
		name, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":\t"))
		mask, _ := strconv.ParseUint(string(value), 16, 64)
		if (string(name) == "SigCgt" || string(name) == "SigIgn") && mask&(1<<(signal-1)) != 0 {
			return true
		}
	}
	return false
}

// leaveStopped lets go of a process, since a thread can have only one tracer. A SIGSTOP takes the fault's place.
func (in *inspector) leaveStopped(crashed, process int) {
	detach := func(thread int) {
		unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(thread), 0, sigstop, 0, 0)
	}
	isTraced := func(thread int) bool { return proctree.Figures(thread)["TracerPid"] != 0 }
	detach(crashed)
	for began := time.Now(); time.Since(began) < traceWait; {
		select {
		case stop := <-in.stops:
			detach(stop.thread)
		case <-time.After(10 * time.Millisecond):
			if !slices.ContainsFunc(proctree.Threads(process), isTraced) {
				return
			}
		}
	}
}

const sigstop = uintptr(unix.SIGSTOP)
