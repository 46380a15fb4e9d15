package supervisor

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"gpurepro/runner/internal/exitwatch"
	"gpurepro/runner/internal/proctree"
)

const (
	// grace is how long processes may outlive the command, for example to finish printing.
	grace = time.Second
	// checkInterval is how often the scratch space is measured, and a kill repeated for new processes.
	checkInterval = 50 * time.Millisecond
	// inodeBytes is about what the kernel spends on an empty file. It counts as scratch space.
	inodeBytes = 1024
)

// wait returns once no descendant is left.
func (r Request) wait(command int, watch *exitwatch.Watch, inspector *inspector, orders <-chan byte) Report {
	children := &reaper{exited: make(chan syscall.WaitStatus), allGone: make(chan struct{})}
	go children.reap(command, inspector.passOn)
	checks := time.NewTicker(checkInterval)
	defer checks.Stop()
	endInspection := sync.OnceFunc(func() { close(inspector.over) })

	var report Report
	var settled *Report // is what a frozen command reports
	var graceOver, inspectionOver <-chan time.Time
	inspected, killing := inspector.done, false
	for {
		select {
		case report.Status = <-children.exited:
			report.Killed = killing && report.Status.Signal() == syscall.SIGKILL
			if inspectionOver == nil && settled == nil {
				graceOver = time.After(grace)
			}
		case <-children.allGone:
			if settled == nil {
				report.ScratchFull = report.ScratchFull || r.scratchFull()
				report.Peaks = peaks(watch, children.resident.Load(), report)
				settled = &report
			}
			endInspection()
			settled.Inspections, settled.Notes = inspector.results(), r.readNotes()
			return *settled
		case <-graceOver:
			report.Stragglers, killing = !killing, true
		case order, open := <-orders:
			switch {
			case !open:
				orders, killing = nil, true
			case order == Freeze && graceOver == nil && !killing:
				r.signalAll(syscall.SIGSTOP)
				settled = &Report{Status: syscall.WaitStatus(syscall.SIGKILL), Killed: true}
				settled.ScratchFull, settled.Peaks = r.scratchFull(), peaks(nil, children.resident.Load(), *settled)
			case order == Inspect && settled != nil:
				inspector.work(func() { inspector.inspectAll(r.Script) })
			default:
				killing = true
			}
		case <-inspector.began:
			graceOver, inspectionOver = nil, time.After(inspector.Time)
		case <-inspected:
			inspected, killing = nil, true
		case <-inspectionOver:
			killing = true
		case <-checks.C:
			if r.scratchFull() {
				report.ScratchFull, killing = true, true
			}
		}
		if killing && watch != nil {
			watch.BeforeKill()
		}
		if killing {
			endInspection()
			r.signalAll(syscall.SIGKILL)
		}
	}
}

// A reaper waits for every child.
type reaper struct {
	exited   chan syscall.WaitStatus // gets the status of the command
	allGone  chan struct{}
	resident atomic.Int64 // the most memory that any has had
}

func (r *reaper) reap(command int, onStop func(traceStop)) {
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		id, err := syscall.Wait4(-1, &status, syscall.WALL, &usage)
		if err == syscall.ECHILD {
			close(r.allGone)
			return
		}
		r.resident.Store(max(r.resident.Load(), usage.Maxrss<<10))
		// A child that is traced also reports each time that it stops. A stop is not an exit.
		if status.Stopped() {
			onStop(traceStop{thread: id, status: status})
		} else if id == command {
			r.exited <- status
			command = 0
		}
	}
}

func (r Request) signalAll(signal syscall.Signal) {
	if r.sandboxed() && os.Getpid() == 1 {
		syscall.Kill(-1, signal) // every other process in the sandbox, in one call
		return
	}
	for id := range proctree.Descendants(os.Getpid()) {
		syscall.Kill(id, signal)
	}
}

func (r Request) scratchFull() bool {
	if !r.sandboxed() {
		return false
	}
	var used int64
	for _, mount := range ScratchMounts {
		var space syscall.Statfs_t
		if syscall.Statfs(mount, &space) == nil {
			used += int64(space.Blocks-space.Bfree)*int64(space.Bsize) + int64(space.Files-space.Ffree)*inodeBytes
		}
	}
	return used > r.Scratch
}
