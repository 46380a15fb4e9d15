package supervisor

import (
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gpurepro/runner/internal/proctree"
)

// Not every kernel has Yama, so the call is one whose effect any kernel shows.
func TestAStoppedProcessMakesACallAndThenGoesOn(t *testing.T) {
	runtime.LockOSThread()
	sleeper := exec.Command("sleep", "1")
	if err := sleeper.Start(); err != nil {
		t.Skip(err)
	}
	id := sleeper.Process.Pid
	time.Sleep(100 * time.Millisecond)
	syscall.Kill(id, syscall.SIGSTOP)
	if proctree.Figures(id)["THP_enabled"] != 1 || callInstruction == "" {
		sleeper.Process.Kill()
		t.Skip("the call would show nothing here")
	}
	in := newInspector(Debugger{})
	in.tracing.Store(true)
	children := &reaper{exited: make(chan syscall.WaitStatus), allGone: make(chan struct{})}
	go children.reap(id, in.passOn)

	err := in.prctlIn(id, unix.PR_SET_THP_DISABLE, 1)
	if figures := proctree.Figures(id); err != nil || figures["THP_enabled"] != 0 || figures["TracerPid"] != 0 {
		t.Errorf("after the call (%v), the process has %v", err, figures)
	}
	syscall.Kill(id, syscall.SIGCONT)
	if status := <-children.exited; status != 0 {
		t.Errorf("it ended with %#x", status)
	}
}
