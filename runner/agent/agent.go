// Package agent takes runs from a server. It dials out, writes every event to disk before sending
// it, and resumes where it left off, so a run outlives a lost connection.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"gpurepro/internal/socket"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/runner"
)

// deliveryPatience is how long an agent that is done waits for a server that it cannot reach.
// What it could not deliver stays on disk for its next start.
const deliveryPatience = time.Minute

// freeMemoryAfter is how long after its last run the agent hands unused memory back to the system.
const freeMemoryAfter = 2 * time.Second

// Config holds the owner's choices.
type Config struct {
	Server   string
	Token    string
	Name     string // empty keeps the name given at registration
	Release  string
	StateDir string
	Accept   wire.Accept   // empty means presets
	Limits   repro.Limits  // the zero value means the defaults
	Once     bool          // exit after one run
	MaxIdle  time.Duration // if set, exit after this long with no run
	ShareGPU bool          // take runs while other work is using the GPU
	Log      *slog.Logger  // nil logs nothing
}

type agent struct {
	Config
	runner  *runner.Runner
	state   *state
	modules map[string]string // for each Hello
	workers sync.WaitGroup
	changed chan struct{} // something that the main loop waits for may have happened

	installProblem error // why it installs no packages, as found at its start

	// longestPause between tries to connect is short enough to leave several before the server gives
	// a run up. Only stayConnected's goroutine uses it.
	longestPause time.Duration

	reporting sync.Mutex // keeps each status from overtaking a newer one
	listing   sync.Mutex // held while versions are listed

	mu       sync.Mutex
	conn     *socket.Conn // nil while disconnected
	runs     map[string]*run
	gpus     map[int]*gpu
	draining bool
	diskFull bool // and nothing more can be evicted
}

// Run serves until the server turns the agent away for good, or ctx ends. Then it drains: it takes
// no new run, and returns once those under way are finished and delivered.
func Run(ctx context.Context, r *runner.Runner, config Config) error {
	config.Accept = cmp.Or(config.Accept, wire.AcceptPresets)
	config.Limits = cmp.Or(config.Limits, repro.DefaultLimits())
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if problem := r.SandboxProblem(); problem != nil && config.Accept == wire.AcceptApproved {
		return fmt.Errorf("--accept approved runs other people's code, which needs the sandbox: %w", problem)
	}
	state, err := openState(config.StateDir)
	if err != nil {
		return err
	}
	defer state.close()
	defer r.StopPrefetching()
	a := &agent{Config: config, runner: r, state: state, changed: make(chan struct{}, 1), gpus: gpusOf(r.Seats())}
	a.installProblem = r.InstallProblem(ctx)
	a.runs, err = state.recoverRuns()
	if err != nil {
		return err
	}

	if a.Accept == wire.AcceptApproved { // approved code could list them anyway
		a.modules = r.PythonModules(ctx)
	}

	work, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer a.workers.Wait()
	defer stop(nil)
	a.workers.Go(func() { stop(a.stayConnected(work)) })
	a.workers.Go(func() { a.watchGPUs(work, otherWorkInterval, recheckInterval) })
	a.workers.Go(func() { a.watchDisk(work) })
	return a.waitUntilDone(ctx, work)
}

func (a *agent) waitUntilDone(ctx, work context.Context) error {
	shutdown, active := ctx.Done(), time.Now()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	// The machine is someone else's, and the runtime would keep a run's memory for minutes.
	freeMemory := time.AfterFunc(freeMemoryAfter, debug.FreeOSMemory)
	defer freeMemory.Stop()
	for {
		select {
		case <-work.Done():
			return context.Cause(work)
		case <-shutdown:
			shutdown = nil
			a.drain()
		case <-a.changed:
		case <-ticker.C:
		}
		held, running, connected, draining := a.progress()
		if running || held && connected {
			active = time.Now()
			freeMemory.Reset(freeMemoryAfter)
		}
		switch idle := time.Since(active); {
		case draining && !held && !running:
			return nil
		case draining && idle > deliveryPatience:
			return errors.New("the server cannot be reached; " +
				"the results stay on disk, and are sent when the agent next starts")
		case !draining && a.MaxIdle > 0 && idle > a.MaxIdle:
			a.drain()
		}
	}
}

func (a *agent) progress() (held, running, connected, draining bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range a.runs {
		running = running || !r.spool.isClosed()
	}
	return len(a.runs) > 0, running, a.conn != nil, a.draining
}

func (a *agent) drain() {
	a.update(func() {
		a.draining = true
		if len(a.runs) > 0 {
			a.Log.Info("finishing the runs under way; a second signal ends them at once", "runs", len(a.runs))
		}
	}, nil)
}

// update makes a change under the lock, and tells the server the status that results, together
// with the answer to an offer if there is one.
func (a *agent) update(change func(), answer *wire.Answer) {
	a.reporting.Lock()
	defer a.reporting.Unlock()
	a.mu.Lock()
	change()
	conn, status := a.conn, a.status()
	a.mu.Unlock()
	if conn != nil {
		conn.Send(wire.FromAgent{Status: &status, Answer: answer})
	}
	a.wake()
}

// wake has the main loop look again.
func (a *agent) wake() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}
