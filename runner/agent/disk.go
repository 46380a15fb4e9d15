package agent

import (
	"context"
	"time"
)

const (
	// minRoom is the free space without which the agent takes no run.
	minRoom = 2 << 20
	// diskInterval is how often a full disk is looked at again.
	diskInterval = 2 * time.Second
)

// checkDisk makes room for a run, and stops or resumes the taking of runs by whether it could.
func (a *agent) checkDisk() {
	full := !a.runner.MakeRoom(minRoom)
	if full == a.isDiskFull() {
		return
	}
	if full {
		a.Log.Error("taking no runs, because the disk is full and no cache is left to evict", "state", a.StateDir)
	} else {
		a.Log.Info("the disk has room again")
	}
	a.update(func() { a.diskFull = full }, nil)
}

func (a *agent) isDiskFull() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.diskFull
}

func (a *agent) watchDisk(ctx context.Context) {
	for tick := time.Tick(diskInterval); ; {
		select {
		case <-tick:
			if a.isDiskFull() {
				a.checkDisk()
			}
		case <-ctx.Done():
			return
		}
	}
}
