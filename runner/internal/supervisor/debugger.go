package supervisor

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"gpurepro/runner/internal/proctree"
)

const (
	maxInspected     = 64      // processes
	maxDebuggerBytes = 4 << 20 // of output about one process
	debuggersAtOnce  = 4
)

// A Debugger is a script that looks at stopped processes, from inside their sandbox. It runs for each, with the
// process's id as $1. Once it has, the supervisor ends the command.
type Debugger struct {
	Script string
	Env    []string
	Time   time.Duration // for all processes together
	// AtCrash traces the command, and runs the script for the first process that is about to die of a fault.
	// Otherwise the script runs for every process when the runner sends Inspect.
	AtCrash bool
}

// An Inspection is what a Debugger printed about one process.
type Inspection struct {
	Program string         // the path of its executable
	Signal  syscall.Signal // of a crash
	Thread  int            // that got the signal
	Output  []byte
}

// A traceStop is a traced thread that has stopped.
type traceStop struct {
	thread int
	status syscall.WaitStatus
}

// An inspector runs a Debugger. All its tracing is done on one thread, since the kernel takes requests from no other.
type inspector struct {
	Debugger
	stops   chan traceStop
	tracing atomic.Bool // someone reads stops
	began   chan struct{}
	done    chan struct{}
	over    chan struct{} // closed once the command is being ended
	found   []Inspection  // read it only after done is closed
}

func newInspector(debugger Debugger) *inspector {
	return &inspector{
		Debugger: debugger, stops: make(chan traceStop), began: make(chan struct{}, 1),
		done: make(chan struct{}), over: make(chan struct{}),
	}
}

// work runs do in the background, on a thread that ends with it and so lets go of whatever it still traces.
func (in *inspector) work(do func()) {
	in.tracing.Store(true)
	go func() {
		runtime.LockOSThread()
		defer close(in.done)
		do()
	}()
}

// passOn drops the stop of a thread that nobody traces, such as one that asked to be traced.
func (in *inspector) passOn(stop traceStop) {
	if in.tracing.Load() {
		select {
		case in.stops <- stop:
		case <-in.done:
		case <-in.over:
		}
	}
}

// results waits for any work that has begun.
func (in *inspector) results() []Inspection {
	if in.tracing.Load() {
		<-in.done
	}
	return in.found
}

// inspectAll leaves out our own shell, unless nothing else is running.
func (in *inspector) inspectAll(script string) {
	processes := slices.DeleteFunc(slices.Collect(proctree.Descendants(os.Getpid())), func(id int) bool {
		return programOf(id) == ""
	})
	others := slices.DeleteFunc(slices.Clone(processes), func(id int) bool { return IsShell(id, script) })
	if len(others) > 0 {
		processes = others
	}
	in.inspect(processes[:min(len(processes), maxInspected)])
}

func (in *inspector) inspect(processes []int) {
	in.began <- struct{}{}
	deadline := time.Now().Add(in.Time)
	in.found = make([]Inspection, len(processes))
	for i, id := range processes {
		in.found[i].Program = programOf(id)
		in.admitDebuggers(id)
	}
	in.stopsUnread()
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, debuggersAtOnce)
	for i, id := range processes {
		select {
		case <-in.over:
			return
		case slots <- struct{}{}:
		}
		running.Go(func() {
			in.found[i].Output = in.runScript(id, deadline)
			<-slots
		})
	}
}

// stopsUnread discards all later stops, which would otherwise hold up the reaping of debuggers.
func (in *inspector) stopsUnread() {
	go func() {
		for range in.stops {
		}
	}()
}

// runScript does not wait for the script's process, since the supervisor reaps every child in one place.
func (in *inspector) runScript(process int, deadline time.Time) []byte {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer ours.Close()
	if devNull, err := os.Open(os.DevNull); err == nil {
		defer devNull.Close()
		syscall.ForkExec("/bin/sh", []string{"sh", "-c", in.Script, "sh", strconv.Itoa(process)}, &syscall.ProcAttr{
			Dir: "/", Env: in.Env, Files: []uintptr{devNull.Fd(), theirs.Fd(), theirs.Fd()},
		})
	}
	theirs.Close()
	ours.SetReadDeadline(deadline)
	output, _ := io.ReadAll(io.LimitReader(ours, maxDebuggerBytes))
	return output
}

// programOf is empty for a process that has ended.
func programOf(process int) string {
	program, _ := os.Readlink(fmt.Sprint("/proc/", proctree.LiveThread(process), "/exe"))
	return program
}
