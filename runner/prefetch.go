package runner

import (
	"context"
	"slices"
	"sync"

	"gpurepro/repro"
)

// A prefetcher downloads in the background. A download outlasts the run that asked for it, since it is for the next.
type prefetcher struct {
	lifetime context.Context // the runner's

	mu        sync.Mutex // guards the rest
	pauses    int
	downloads []download
}

type download struct {
	cancel context.CancelFunc
	done   chan struct{}
}

func (d download) ended() bool {
	select {
	case <-d.done:
		return true
	default:
		return false
	}
}

// start does nothing during a pause, and no more than two downloads are ever under way.
func (p *prefetcher) start(fetch func(context.Context)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.downloads = slices.DeleteFunc(p.downloads, download.ended)
	if p.pauses > 0 || len(p.downloads) >= 2 {
		return
	}
	ctx, cancel := context.WithCancel(p.lifetime)
	started := download{cancel: cancel, done: make(chan struct{})}
	p.downloads = append(p.downloads, started)
	go func() {
		defer close(started.done)
		defer cancel()
		fetch(ctx)
	}()
}

// pause returns once no download is under way, and none starts until resume is called.
func (p *prefetcher) pause() (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pauses++
	for _, d := range p.downloads {
		d.cancel()
		<-d.done
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.pauses--
	}
}

// StopPrefetching ends the downloads that earlier jobs asked for, as a program should before it exits.
func (r *Runner) StopPrefetching() { r.prefetcher.pause()() }

func (r *run) prefetchOnce() { r.prefetching.Do(func() { r.runner.prefetchNext(r.job) }) }

// prefetchNext starts to download what the job says that the next one will install. The next run meets
// any failure again, and reports it.
func (r *Runner) prefetchNext(job Job) {
	if len(job.PrefetchPackages) == 0 && job.PrefetchToolkit == "" {
		return
	}
	next := job
	next.Toolkit, next.Locks = job.PrefetchToolkit, nil
	if len(job.PrefetchPackages) > 0 && job.Repro.HasPackages() { // A preset's job may fetch only a toolkit.
		// Only the needs and the packages decide what is installed.
		next.Repro = &repro.Repro{Needs: job.Repro.Needs, Trace: job.Repro.Trace}
		for i, packages := range job.PrefetchPackages {
			c := job.Repro.Cases[min(i, len(job.Repro.Cases)-1)]
			c.Packages = packages
			next.Repro.Cases = append(next.Repro.Cases, c)
		}
	}
	r.prefetcher.start(func(ctx context.Context) { _ = r.prefetch(ctx, next) })
}

// isTimed reports whether other work on the machine could change the repro's verdict. Any metric may be a time.
func isTimed(of *repro.Repro) bool {
	return slices.ContainsFunc(of.Cases, func(c repro.Case) bool {
		return c.StopAfter > 0 ||
			slices.ContainsFunc(c.Conditions(), func(s repro.Symptom) bool { return s.Hang || len(s.Metrics) > 0 })
	})
}
