package dispatch

import (
	"context"
	"errors"
	"slices"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// countConnection keeps track of an agent's connections, also of those that have yet to say hello.
func (d *Dispatcher) countConnection(agentID string, change int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.connections[agentID] += change
	return d.connections[agentID]
}

// join adds a link to the connected ones. It first closes an older link of the same process, and
// waits for it, so that only one ever writes to its runs.
func (d *Dispatcher) join(l *link) {
	for {
		d.mu.Lock()
		older := d.links[l.holder]
		if older == nil {
			d.joined++
			d.links[l.holder], l.number = l, d.joined
		}
		d.mu.Unlock()
		if older == nil {
			return
		}
		older.conn.Close()
		<-older.closed
	}
}

// leave undoes join. The runs of the process stay, in case it comes back.
func (d *Dispatcher) leave(l *link) {
	d.mu.Lock()
	delete(d.links, l.holder)
	d.departed[l.holder] = l.conn.LastHeard()
	d.mu.Unlock()
	d.Wake()
}

func (l *link) welcome(ctx context.Context) error {
	// The token was checked before the link joined, and a revocation in between would have missed it.
	err := l.d.store.SawAgent(ctx, l.holder.agent, l.hello)
	if errors.Is(err, store.ErrNotFound) {
		l.refuse(revoked)
	}
	if err != nil {
		return err
	}
	agent, err := l.d.store.Agent(ctx, l.holder.agent)
	if err != nil {
		return err
	}
	l.d.Configure(agent)
	resume, err := l.resume(ctx)
	if err != nil {
		return err
	}
	l.conn.Send(wire.FromServer{Welcome: &wire.Welcome{
		Version: wire.Version, Features: repro.Features(), Heartbeat: l.d.Heartbeat, Resume: resume,
		// The agent gives up on a half-open link while there is still time to come back for its runs.
		Silence: l.d.LostAfter / 2,
	}})
	return l.updateStatus(l.hello.Status)
}

// resume picks up the runs that both sides say the agent holds, and ends those that it has forgotten.
func (l *link) resume(ctx context.Context) (map[string]int64, error) {
	resume := map[string]int64{}
	for _, runID := range l.hello.Holding {
		run, err := l.d.store.Run(ctx, runID)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if run.State != repro.Running || holderOf(run) != l.holder {
			continue
		}
		resume[runID], err = l.open(ctx, run)
		if err != nil {
			return nil, err
		}
	}
	return resume, l.d.lose(ctx, "The machine came back with no memory of this run.", func(run store.Run) bool {
		return holderOf(run) == l.holder && !slices.Contains(l.hello.Holding, run.ID)
	})
}
