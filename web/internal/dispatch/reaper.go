package dispatch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/repro"
	"gpurepro/store"
)

const (
	// deliveryTime is what an agent gets, beyond a run's time limit, to send what it has spooled.
	// The run then ends as an error.
	deliveryTime = 30 * time.Minute
	// answerTime allows for a slow download of the files, and for probing the needs. A link that
	// leaves an offer unanswered for longer is closed, and the run stays queued.
	answerTime = 5 * time.Minute
	// reviewTime is how long unapproved code waits for a member, before its run is cancelled.
	reviewTime = 14 * 24 * time.Hour
)

// A reaper ends the runs that would otherwise never end. It times them from when it first saw them, and only while the
// server is awake. So no downtime, suspension or wrong clock counts against a run.
type reaper struct {
	*Dispatcher
	running  map[string]awake.Time
	silent   map[string]bool       // for each running run
	expiring map[string]awake.Time // queued, with no connected machine that could take them
}

func (r *reaper) endStaleRuns(ctx context.Context) error {
	r.forgetOld()
	return errors.Join(r.endSilentOrOverdue(ctx), r.endStranded(ctx), r.expireQueued(ctx), r.expireUnapproved(ctx))
}

func (r *reaper) forgetOld() {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.departed, func(_ holder, heard awake.Time) bool { return awake.Since(heard) > r.LostAfter })
	for _, l := range r.links {
		if l.offer != nil && awake.Since(l.offer.made) > answerTime {
			l.conn.Close()
		}
	}
}

func (r *reaper) endSilentOrOverdue(ctx context.Context) error {
	entries, _, err := r.store.OpenRuns(ctx, repro.Running, -1)
	if err != nil {
		return err
	}
	r.announceSilences(entries)
	before := r.running
	r.running = map[string]awake.Time{}
	for _, entry := range entries {
		r.running[entry.Run.ID] = firstSeen(before, entry.Run.ID)
		switch age := awake.Since(r.running[entry.Run.ID]); {
		case age > r.LostAfter && !r.present(holderOf(entry.Run)):
			reason := fmt.Sprintf("The machine was silent for %s.", r.LostAfter)
			err = errors.Join(err, r.end(ctx, entry.Run.ID, repro.Lost, reason))
		case age > r.Limits.InstallTime+r.Limits.RunTime+deliveryTime:
			reason := fmt.Sprintf("The machine kept the run far past the limit of %s.", r.Limits.RunTime)
			err = errors.Join(err, r.end(ctx, entry.Run.ID, repro.Errored, reason))
		}
	}
	return err
}

func (r *reaper) present(who holder) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, recently := r.departed[who]
	return recently || r.links[who] != nil
}

func (r *reaper) expireQueued(ctx context.Context) error {
	r.mu.Lock()
	waiting := r.waiting // replaced, never changed
	r.mu.Unlock()
	expiring := map[string]awake.Time{}
	var err error
	for runID, state := range waiting {
		if !state.expiring {
			continue
		}
		expiring[runID] = firstSeen(r.expiring, runID)
		if awake.Since(expiring[runID]) > r.Expiry {
			err = errors.Join(err, r.expire(ctx, runID, r.expired(state.reason)))
		}
	}
	r.expiring = expiring
	return err
}

// expire ends a point's whole sweep, whose other points would wait for the same machine.
func (r *reaper) expire(ctx context.Context, runID, reason string) error {
	if run, err := r.store.Run(ctx, runID); err == nil && run.SweepID != "" && !run.State.Ended() {
		return r.endSweep(ctx, run.SweepID, repro.Cancelled, reason)
	}
	return r.end(ctx, runID, repro.Cancelled, reason)
}

func (d *Dispatcher) expired(waitingReason string) string {
	return fmt.Sprintf("It expired, because no machine could take it for %s. %s", d.Expiry, waitingReason)
}

// expireUnapproved goes by the calendar, because a review takes days and so spans restarts.
func (r *reaper) expireUnapproved(ctx context.Context) error {
	entries, _, err := r.store.OpenRuns(ctx, repro.AwaitingApproval, -1)
	for _, entry := range entries {
		if time.Since(entry.Run.Created) > reviewTime {
			const reason = "It expired, because no member reviewed the code in 14 days."
			err = errors.Join(err, r.end(ctx, entry.Run.ID, repro.Cancelled, reason))
		}
	}
	return err
}

func firstSeen(seen map[string]awake.Time, runID string) awake.Time {
	if at, ok := seen[runID]; ok {
		return at
	}
	return awake.Now()
}

// lose ends as lost each running run for which picks is true.
func (d *Dispatcher) lose(ctx context.Context, reason string, picks func(store.Run) bool) error {
	entries, _, err := d.store.OpenRuns(ctx, repro.Running, -1)
	for _, entry := range entries {
		if picks(entry.Run) {
			err = errors.Join(err, d.end(ctx, entry.Run.ID, repro.Lost, reason))
		}
	}
	return err
}

func (d *Dispatcher) end(ctx context.Context, runID string, state repro.State, reason string) error {
	if err := d.store.EndRun(ctx, runID, state, reason); err != nil && !isOver(err) {
		return err
	}
	d.Stop(runID)
	if state == repro.Lost {
		nudge(d.recheckWatched)
	}
	return nil
}
