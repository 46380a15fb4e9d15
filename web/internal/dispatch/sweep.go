package dispatch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// WakeSweeps has the open sweeps looked at again.
func (d *Dispatcher) WakeSweeps() { nudge(d.recheckSweeps) }

// keepSweeping gives each open sweep its next run, until ctx ends. Its ticker is for what takes time to go wrong.
func (d *Dispatcher) keepSweeping(ctx context.Context) {
	tick := time.Tick(min(d.Heartbeat, d.LostAfter/10))
	for {
		if err := d.advanceSweeps(ctx); err != nil && ctx.Err() == nil {
			d.log.Error("advancing sweeps", "error", err)
		}
		select {
		case <-d.recheckSweeps:
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func (d *Dispatcher) advanceSweeps(ctx context.Context) error {
	open, err := d.store.OpenSweeps(ctx)
	if err != nil {
		return err
	}
	d.mu.Lock()
	maps.DeleteFunc(d.listings, func(id string, _ *listing) bool {
		return !slices.ContainsFunc(open, func(s store.Sweep) bool { return s.ID == id && s.Plan.NeedsReleases() })
	})
	d.mu.Unlock()
	for _, s := range open {
		if failure := d.advance(ctx, s); !isOver(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (d *Dispatcher) advance(ctx context.Context, s store.Sweep) error {
	report, err := d.store.Report(ctx, s.ReportID)
	if err != nil {
		return err
	}
	if run, open := s.OpenRun(); open {
		return d.checkOpenRun(ctx, s, report, run)
	}
	if s.Plan.NeedsReleases() {
		return d.listReleases(ctx, s, report)
	}
	step, more := s.Plan.Next(s.Runs)
	if !more {
		return d.endSweep(ctx, s.ID, repro.Finished, "")
	}
	if s.AgentID == "" {
		// With no machine that has run the report, any may take the first point, and the sweep then stays with it.
		standings, err := d.store.Standings(ctx, report.ID)
		if err != nil {
			return err
		}
		if best, tried := d.bestSeat(s, report, standings); tried {
			return d.store.PlaceSweep(ctx, s.ID, best.link.holder.agent, best.configuration, s.Plan)
		}
	}
	variant, err := d.variant(ctx, s, report, step.Value)
	if _, wrong := errors.AsType[*repro.Problem](err); wrong {
		return d.endSweep(ctx, s.ID, repro.Errored, fmt.Sprintf("The repro for its next point is not valid: %v.", err))
	}
	if err != nil {
		return err
	}
	return d.store.QueuePoint(ctx, s.ID, step.Value, variant)
}

func (d *Dispatcher) variant(ctx context.Context, s store.Sweep, swept store.Report, at string) (sweep.Variant, error) {
	code, err := d.store.Repro(ctx, swept)
	if err != nil {
		return sweep.Variant{}, err
	}
	return s.Plan.Variant(code, swept.Values, at)
}

// checkOpenRun keeps a sweep from waiting for a machine that was revoked, or that refuses this one point.
func (d *Dispatcher) checkOpenRun(ctx context.Context, s store.Sweep, swept store.Report, open sweep.Run) error {
	if open.State != repro.Queued {
		return nil
	}
	if _, err := d.store.Agent(ctx, s.AgentID); s.AgentID != "" && errors.Is(err, store.ErrNotFound) {
		return d.endSweep(ctx, s.ID, repro.Lost, "Its machine's token was revoked, and a sweep never changes machines.")
	}
	run, err := d.store.Run(ctx, open.ID)
	if err != nil {
		return err
	}
	point, err := d.store.Report(ctx, run.ReportID)
	if err != nil {
		return err
	}
	if reason := d.whyRefused(s, swept, &store.Entry{Report: point, Run: run}); reason != "" {
		return d.end(ctx, run.ID, repro.Cancelled, reason)
	}
	return nil
}

func (d *Dispatcher) endSweep(ctx context.Context, id string, state repro.State, reason string) error {
	run, err := d.store.EndSweep(ctx, id, state, reason)
	if isOver(err) {
		return nil
	}
	d.Stop(run)
	return err
}

// prefetchAfter names what the point after a run will install. It is only a hint, so a failure gives none.
func (d *Dispatcher) prefetchAfter(ctx context.Context, run store.Run) wire.Prefetch {
	if run.SweepID == "" {
		return wire.Prefetch{}
	}
	s, err := d.store.Sweep(ctx, run.SweepID)
	if err != nil || s.State.Ended() || s.Plan.Kind.IsParam() {
		return wire.Prefetch{}
	}
	step, _ := s.Plan.Next(s.Runs)
	swept, err := d.store.Report(ctx, s.ReportID)
	if err != nil || step.Then == "" {
		return wire.Prefetch{}
	}
	variant, err := d.variant(ctx, s, swept, step.Then)
	if err != nil {
		return wire.Prefetch{}
	}
	return wire.Prefetch{Packages: variant.Packages(), Toolkit: variant.Toolkit}
}

// SweepReason says what an open sweep is doing, or waits for.
func (d *Dispatcher) SweepReason(s store.Sweep) string {
	run, open := s.OpenRun()
	switch {
	case open && run.State == repro.Queued:
		reason, _ := d.Waiting(run.ID)
		return reason
	case open && run.Value == sweep.Original:
		return "Running the report unchanged, to learn which error comes with its exit status."
	case open && slices.ContainsFunc(s.Runs, func(r sweep.Run) bool { return r.Value == run.Value && r.Verdict != "" }):
		return "Running " + s.Plan.Label(run.Value) + " again, to confirm a change."
	case open:
		return "Running " + s.Plan.Label(run.Value) + "."
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if l := d.listings[s.ID]; l != nil && s.Plan.NeedsReleases() {
		return l.reason
	}
	return "Choosing the next point."
}
