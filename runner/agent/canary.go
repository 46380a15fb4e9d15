package agent

import (
	"os/exec"
	"sync"
	"syscall"
)

// startSignalCanary starts a process that only waits. A scheduler that ends a job, or a machine that
// shuts down, signals every process, and the repro would then seem to have crashed. Such a signal
// kills the canary too. The returned function ends the canary, and says whether a signal came first.
func startSignalCanary() (signalled func() bool) {
	canary := exec.Command("/bin/sh", "-c", "read -r _")
	canary.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is for the agent alone
	input, err := canary.StdinPipe()
	if err != nil || canary.Start() != nil {
		return func() bool { return false } // the run will say why no process starts
	}
	return sync.OnceValue(func() bool {
		input.Close()
		_ = canary.Wait()
		return canary.ProcessState.ExitCode() < 0
	})
}
