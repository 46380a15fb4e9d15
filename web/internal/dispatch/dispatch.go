// Package dispatch is the server's side of the agent protocol. It offers queued runs to agents,
// commits what they report, and ends the runs of those that vanish.
//
// The store holds all that must last. What is here can be rebuilt as agents connect again.
package dispatch

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// Config holds the operator's choices.
type Config struct {
	Limits     repro.Limits
	Heartbeat  time.Duration
	LostAfter  time.Duration // of silence from an agent
	Expiry     time.Duration // for a run that no connected machine can take
	MaxWaiting int           // how many runs of watched reports may wait at once
}

// A Dispatcher matches the queue with the connected agents.
type Dispatcher struct {
	Config
	store    *store.Store
	log      *slog.Logger
	announce func(id string) // the reason why a run or sweep waits has changed
	wake     chan struct{}

	recheckWatched chan struct{} // a watched report may lack a run
	queuingWatched sync.Mutex
	recheckSweeps  chan struct{} // an open sweep may be able to go on

	mu          sync.Mutex
	links       map[holder]*link
	connections map[string]int        // by agent
	joined      int                   // how many links have joined so far
	departed    map[holder]awake.Time // when each departed process was last heard
	waiting     map[string]waiting    // by run
	listings    map[string]*listing   // by sweep
	draining    bool
}

// A holder is one process of one agent.
type holder struct{ agent, instance string }

func holderOf(run store.Run) holder { return holder{agent: run.AgentID, instance: run.Instance} }

// New makes a dispatcher, which does nothing until Run is called.
func New(s *store.Store, config Config, log *slog.Logger, announce func(id string)) *Dispatcher {
	return &Dispatcher{
		Config: config, store: s, log: log, announce: announce,
		wake: make(chan struct{}, 1), recheckWatched: make(chan struct{}, 1),
		recheckSweeps: make(chan struct{}, 1), listings: map[string]*listing{},
		links: map[holder]*link{}, connections: map[string]int{}, departed: map[holder]awake.Time{},
	}
}

// Run dispatches until ctx ends, and then closes every link.
func (d *Dispatcher) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { d.keepQueuingWatched(ctx) })
	watching.Go(func() { d.keepSweeping(ctx) })
	reaper := reaper{Dispatcher: d}
	ticker := time.NewTicker(min(d.Heartbeat, d.LostAfter/10))
	defer ticker.Stop()
	for {
		if err := d.match(ctx); err != nil && ctx.Err() == nil {
			d.log.Error("dispatching", "error", err)
		}
		select {
		case <-d.wake:
		case <-ticker.C:
			if err := reaper.endStaleRuns(ctx); err != nil && ctx.Err() == nil {
				d.log.Error("ending stale runs", "error", err)
			}
		case <-ctx.Done():
			d.Drain()
			for _, l := range d.connected() {
				l.conn.Close()
				<-l.closed
			}
			return
		}
	}
}

// Wake has the queue looked at again.
func (d *Dispatcher) Wake() { nudge(d.wake) }

// nudge wakes the reader of a channel, unless it is due to wake already.
func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Drain stops new offers. Runs under way go on.
func (d *Dispatcher) Drain() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draining = true
}

// Stop tells the agent that holds a run, if any does, that the run has been ended or deleted.
func (d *Dispatcher) Stop(runID string) {
	for _, l := range d.connected() {
		if l.intake(runID) != nil {
			go l.release(runID) // returns when the link takes the message, or closes
		}
	}
}

// Configure applies what an agent's owner has changed.
func (d *Dispatcher) Configure(agent store.Agent) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for who, l := range d.links {
		if who.agent == agent.ID {
			l.agent = agent
		}
	}
	d.Wake()
	d.WakeSweeps()
}

// Dismiss disconnects a revoked agent at once, ends its runs as lost, and cancels those that wait for it.
func (d *Dispatcher) Dismiss(ctx context.Context, agentID string) error {
	defer d.WakeSweeps()
	for _, l := range d.connected() {
		if l.holder.agent == agentID {
			l.refuse(revoked)
		}
	}
	held := func(run store.Run) bool { return run.AgentID == agentID }
	err := errors.Join(d.lose(ctx, "The machine's token was revoked.", held), d.endStranded(ctx))
	if errors.Is(err, store.ErrUnwritable) { // a retry has no room yet, and the reaper will see to the run
		return nil
	}
	return err
}

func (d *Dispatcher) connected() []*link {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.links))
}

// Online gives the seats of each connected agent, by its id.
func (d *Dispatcher) Online() map[string][]wire.Seat {
	d.mu.Lock()
	defer d.mu.Unlock()
	online := map[string][]wire.Seat{}
	for who, l := range d.links {
		for _, s := range l.seats {
			shown := s.Seat
			shown.Unavailable = cmp.Or(l.faults.whySetAside(), shown.Unavailable)
			online[who.agent] = append(online[who.agent], shown)
		}
	}
	return online
}

// AcceptsOwnCode reports whether some connected member's machine runs more than presets.
func (d *Dispatcher) AcceptsOwnCode() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.links {
		if l.hello.Accept == wire.AcceptApproved && !l.agent.Paused && !l.agent.Contributor {
			return true
		}
	}
	return false
}
