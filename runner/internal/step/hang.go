package step

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/sample"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/supervisor"
)

// quietTime is how long a frozen program's output must have paused for all of it to count as read.
const quietTime = 100 * time.Millisecond

// inspect has a debugger look at a program that has hung. Its outcome is settled first. The limits still protect the
// machine, but passing one now only ends the inspection.
func (w *watcher) inspect(ctx context.Context, process *sandbox.Process) (mustStop bool) {
	w.hungAt = w.step.Now()
	w.step.OnHang()
	process.Order(supervisor.Freeze)
	guard := sample.Sampler{
		Command: process, Sandboxed: w.sampler.Sandboxed, Now: w.step.Now, Redact: w.sampler.Redact,
		Send: func([]repro.Snapshot) {}, MaxTasks: w.sampler.MaxTasks, MaxMemory: w.sampler.MaxMemory,
	}
	timeUp := time.After(w.step.Command.Debugger.Time + 5*time.Second)
	for reading, ordered := w.log.HeldUp(), false; ; reading = w.log.HeldUp() {
		select {
		case <-w.stop:
			return false
		case <-ctx.Done():
			w.interrupted = true
			return true
		case <-timeUp:
			return true
		case <-time.After(quietTime):
		}
		if !ordered && w.log.HeldUp() == reading {
			w.settled.Store(!w.step.Unjudged)
			process.Order(supervisor.Inspect)
			ordered = true
		}
		if w.limitName(guard.Sample()) != "" {
			return true
		}
	}
}

func (w *watcher) untilSettled(to io.Writer) io.Writer { return gate{to: to, shut: &w.settled} }

// A gate discards what is written once it is shut.
type gate struct {
	to   io.Writer
	shut *atomic.Bool
}

func (g gate) Write(data []byte) (int, error) {
	if g.shut.Load() {
		return len(data), nil
	}
	return g.to.Write(data)
}
