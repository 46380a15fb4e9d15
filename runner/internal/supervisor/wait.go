package supervisor

import (
	"os"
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
func (r Request) wait(command int, watch *exitwatch.Watch, stop <-chan struct{}) Report {
	var report Report
	exited, allGone := make(chan syscall.WaitStatus), make(chan int64)
	go reap(command, exited, allGone)
	checks := time.NewTicker(checkInterval)
	defer checks.Stop()

	var graceOver <-chan time.Time
	killing := false
	for {
		select {
		case report.Status = <-exited:
			report.Killed = killing && report.Status.Signal() == syscall.SIGKILL
			graceOver = time.After(grace)
		case reaped := <-allGone:
			report.ScratchFull = report.ScratchFull || r.scratchFull()
			report.Peaks = peaks(watch, reaped, report)
			report.Notes = r.readNotes()
			return report
		case <-graceOver:
			report.Stragglers, killing = !killing, true
		case <-stop:
			stop, killing = nil, true
		case <-checks.C:
			if r.scratchFull() {
				report.ScratchFull, killing = true, true
			}
		}
		if killing && watch != nil {
			watch.BeforeKill()
		}
		if killing {
			r.killAll()
		}
	}
}

// reap waits for every child. It sends the status of the command, and when no child is left, the most resident
// memory that any had.
func reap(command int, exited chan<- syscall.WaitStatus, allGone chan<- int64) {
	var resident int64
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		id, err := syscall.Wait4(-1, &status, syscall.WALL, &usage)
		if err == syscall.ECHILD {
			allGone <- resident
			return
		}
		resident = max(resident, usage.Maxrss<<10)
		// A child that asks to be traced also reports each time that it stops. A stop is not an exit.
		if id == command && !status.Stopped() {
			exited <- status
			command = 0
		}
	}
}

func (r Request) killAll() {
	if r.sandboxed() && os.Getpid() == 1 {
		syscall.Kill(-1, syscall.SIGKILL) // every other process in the sandbox, in one call
		return
	}
	for id := range proctree.Descendants(os.Getpid()) {
		syscall.Kill(id, syscall.SIGKILL)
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
