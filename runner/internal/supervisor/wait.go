package supervisor

import (
	"os"
	"syscall"
	"time"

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
func (r Request) wait(command int, stop <-chan struct{}) Report {
	var report Report
	exited, allGone := make(chan syscall.WaitStatus), make(chan struct{})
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
		case <-allGone:
			report.ScratchFull = report.ScratchFull || r.scratchFull()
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
		if killing {
			r.killAll()
		}
	}
}

// reap waits for every child. It sends the status of the command, and closes allGone when no child is left.
func reap(command int, exited chan<- syscall.WaitStatus, allGone chan<- struct{}) {
	defer close(allGone)
	for {
		var status syscall.WaitStatus
		id, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		if err == syscall.ECHILD {
			return
		}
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
	for _, mount := range []string{"/", "/dev/shm"} {
		var space syscall.Statfs_t
		if syscall.Statfs(mount, &space) == nil {
			used += int64(space.Blocks-space.Bfree)*int64(space.Bsize) + int64(space.Files-space.Ffree)*inodeBytes
		}
	}
	return used > r.Scratch
}
