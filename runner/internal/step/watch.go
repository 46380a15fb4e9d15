package step

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/sample"
	"gpurepro/runner/internal/sandbox"
)

// A watcher samples a step's processes, and stops them at the timeout, at a limit or when the context ends.
type watcher struct {
	step       Step
	log        *capture.Log
	stop, done chan struct{}
	settled    atomic.Bool // later output is no evidence

	// These may be read once the watcher is closed.
	sampler     sample.Sampler
	limit       string // the name of the limit that was passed
	interrupted bool
	hungAt      time.Duration // by the step's clock; 0 unless a debugger was to look
}

func (s Step) watch(ctx context.Context, process *sandbox.Process, log *capture.Log, sandboxed bool) *watcher {
	w := &watcher{step: s, log: log, stop: make(chan struct{}), done: make(chan struct{})}
	w.sampler = sample.Sampler{
		Command:   process,
		Sandboxed: sandboxed,
		Budget:    s.Limits.Snapshots,
		Now:       s.Now,
		Redact:    s.Redactor.String,
		Send:      s.OnSnapshots,
		MaxTasks:  s.Limits.Processes,
		MaxMemory: s.Limits.Memory,
	}
	if s.WatchLoaded {
		w.sampler.Loads = &sample.LoadWatch{Command: process}
	}
	go func() {
		defer close(w.done)
		mustStop := w.sampleUntilOver(ctx)
		if mustStop && s.OnHang != nil && s.Limits.StopAfter == 0 && w.limit == "" && !w.interrupted {
			mustStop = w.inspect(ctx, process)
		}
		if mustStop {
			process.Stop()
		}
	}()
	return w
}

// sampleUntilOver returns when the watcher is closed, or when the processes must be stopped.
func (w *watcher) sampleUntilOver(ctx context.Context) (mustStop bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	gpuMemory := w.step.GPUMemory.start(ctx)
	deadline, began := newDeadline(w.step.Limits), awake.Now()
	timeout := time.NewTimer(deadline.allowed)
	nextSample, nextLook := time.NewTimer(w.sampler.Wait()), w.sampler.Loads.FirstLook()
	for {
		select {
		case <-w.stop:
			return false
		case <-ctx.Done():
			w.interrupted = true
			return true
		case figures := <-gpuMemory:
			w.sampler.SetGPUMemory(figures)
		case <-nextLook:
			nextLook = w.sampler.Loads.Look()
		case <-nextSample.C:
			w.limit = w.limitName(w.sampler.Sample())
			if w.limit != "" {
				return true
			}
			nextSample.Reset(w.sampler.Wait())
		case <-timeout.C:
			// While we were suspended, the program stood still too, or had nobody to take its output.
			if left := deadline.allowed - awake.Since(began); left > 0 {
				timeout.Reset(left)
				continue
			}
			more, limit := deadline.extend(w.log.HeldUp())
			if more == 0 {
				w.limit = cmp.Or(w.limitName(w.sampler.SampleHang()), limit)
				return true
			}
			timeout.Reset(more)
		}
	}
}

func (w *watcher) limitName(excess sample.Excess) string {
	switch excess {
	case sample.TooManyTasks:
		return fmt.Sprintf("limit of %d processes and threads", w.step.Limits.Processes)
	case sample.TooMuchMemory:
		return w.step.memoryLimitName()
	}
	return ""
}

func (s Step) memoryLimitName() string { return fmt.Sprintf("memory limit of %s", s.Limits.Memory) }

// close waits for the watcher to end. It may be called again.
func (w *watcher) close() {
	select {
	case w.stop <- struct{}{}:
	case <-w.done:
	}
	<-w.done
}
