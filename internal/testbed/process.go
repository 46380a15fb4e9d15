package testbed

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Process is a program that can be started again after it has ended.
type Process struct {
	Args []string // the program first
	Env  []string // beside the test's own

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// NewProcess prepares a program. What it printed is shown if the test fails.
func NewProcess(t testing.TB, args ...string) *Process {
	p := &Process{t: t, Args: args}
	t.Cleanup(func() {
		p.Kill()
		if output := p.Output(); t.Failed() {
			t.Logf("%s printed, at the end:\n%s", strings.Join(p.Args, " "), output[max(0, len(output)-4000):])
		}
	})
	return p
}

// Start starts the program, for the first time or again.
func (p *Process) Start() *Process {
	p.t.Helper()
	cmd, exited := exec.Command(p.Args[0], p.Args[1:]...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = slices.Concat(os.Environ(), p.Env), p, p, time.Second
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Wait below reads the status
		close(exited)
	}()
	return p
}

func (p *Process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

// Output is all that the program has printed, on both streams and since its first start.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// WaitOutput waits until the program has printed the text.
func (p *Process) WaitOutput(text string) {
	p.t.Helper()
	Eventually(p.t, "the program printed "+text, func() bool { return strings.Contains(p.Output(), text) })
}

// ID is the process id.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the program has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the program with no warning.
func (p *Process) Kill() {
	if p.cmd != nil {
		p.Signal(syscall.SIGKILL)
		<-p.exited
	}
}

// Stop asks the program to end, and returns its exit status.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	Eventually(p.t, "the program ended", p.Exited)
	return p.cmd.ProcessState.ExitCode()
}
