package runner

import (
	"context"
	"slices"
	"sync"

	"gpurepro/repro"
)

// A prefetcher installs in the background. An install outlasts the run that asked for it, since it is for the next.
type prefetcher struct {
	lifetime context.Context // the runner's

	mu       sync.Mutex // guards the rest
	pauses   int
	installs []backgroundInstall
}

type backgroundInstall struct {
	cancel context.CancelFunc
	done   chan struct{}
}

func (i backgroundInstall) ended() bool {
	select {
	case <-i.done:
		return true
	default:
		return false
	}
}

// start does nothing during a pause, and no more than two installs are ever under way.
func (p *prefetcher) start(install func(context.Context)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.installs = slices.DeleteFunc(p.installs, backgroundInstall.ended)
	if p.pauses > 0 || len(p.installs) >= 2 {
		return
	}
	ctx, cancel := context.WithCancel(p.lifetime)
	started := backgroundInstall{cancel: cancel, done: make(chan struct{})}
	p.installs = append(p.installs, started)
	go func() {
		defer close(started.done)
		defer cancel()
		install(ctx)
	}()
}

// pause returns once no install is under way, and none starts until resume is called.
func (p *prefetcher) pause() (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pauses++
	for _, i := range p.installs {
		i.cancel()
		<-i.done
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.pauses--
	}
}

// StopPrefetching ends the installs that earlier jobs asked for, as a program should before it exits.
func (r *Runner) StopPrefetching() { r.prefetcher.pause()() }

func (r *run) prefetchOnce() { r.prefetching.Do(func() { r.runner.prefetchNext(r.job) }) }

// prefetchNext starts to install what the job says that the next one will need. The next run meets
// any failure again, and reports it.
func (r *Runner) prefetchNext(job Job) {
	if len(job.PrefetchPackages) == 0 && job.PrefetchToolkit == "" {
		return
	}
	next := job
	next.Toolkit, next.Locks = job.PrefetchToolkit, nil
	if len(job.PrefetchPackages) > 0 && job.Repro.HasPackages() { // A preset's job may fetch only a toolkit.
		// The rest stays, since what the sources include decides which of a toolkit's libraries are installed.
		next.Repro = new(*job.Repro)
		next.Repro.Cases = nil
		for i, packages := range job.PrefetchPackages {
			c := job.Repro.Cases[min(i, len(job.Repro.Cases)-1)]
			c.Packages = packages
			next.Repro.Cases = append(next.Repro.Cases, c)
		}
	}
	r.prefetcher.start(func(ctx context.Context) { _ = r.prefetch(ctx, next) })
}

// needsQuiet reports whether other work on the machine could change what the repro measures.
func needsQuiet(of *repro.Repro) bool {
	measured := func(s repro.Symptom) bool { return s.Hang || len(s.Metrics) > 0 || s.Memory != nil }
	return slices.ContainsFunc(of.Cases, func(c repro.Case) bool {
		return c.StopAfter > 0 || slices.ContainsFunc(c.Conditions(), measured)
	})
}
