package dispatch

import (
	"context"
	"encoding/json"
	"errors"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// A link holds a run from open until release, and may write to no other.

// open starts taking events for a run, and returns the number of the last one stored.
func (l *link) open(ctx context.Context, run store.Run) (int64, error) {
	report, err := l.d.store.Report(ctx, run.ReportID)
	if err != nil {
		return 0, err
	}
	r, err := l.d.store.Repro(ctx, report)
	if err != nil {
		return 0, err
	}
	in := &intake{record: &repro.Record{Repro: r, Values: report.Values}, kind: run.Kind, limits: l.d.Limits}
	in.last, err = l.d.store.Events(ctx, run.ID, 0, func(e repro.Event) error {
		text, _ := json.Marshal(e)
		_ = in.usage.Add(e, len(text), in.limits) // if a limit was lowered since, the next event is refused
		return in.record.Skim(e)
	})
	l.intakesMu.Lock()
	defer l.intakesMu.Unlock()
	l.intakes[run.ID] = in
	return in.last, err
}

func (l *link) takeBatch(ctx context.Context, batch wire.Batch) error {
	in := l.intake(batch.Run)
	if in == nil {
		l.release(batch.Run)
		return nil
	}
	events, invalid := in.admit(batch.Events)
	var fault *repro.Finish // the store ends such a run together with its retry
	if last := len(events) - 1; last >= 0 && isMachineFault(events[last].Event) {
		fault, events = events[last].Finish, events[:last]
	}
	if len(events) > 0 {
		if err := l.d.store.AppendEvents(ctx, batch.Run, events); err != nil {
			return l.releaseIfOver(batch.Run, err)
		}
	}
	if fault != nil {
		return l.fail(ctx, batch.Run, fault.Reason)
	}
	if invalid != nil {
		return l.end(ctx, batch.Run, repro.Errored, explainRefusal(invalid))
	}
	l.conn.Send(wire.FromServer{Ack: &wire.Ack{Run: batch.Run, Seq: in.last}})
	if finish := in.record.Finish; finish != nil {
		if finish.State == repro.Finished {
			l.forgetFaults()
		}
		l.release(batch.Run)
	}
	return nil
}

func explainRefusal(err error) string {
	if errors.Is(err, errNewerEvent) {
		return "The machine's agent is newer than this server, and sent a kind of event that the server " +
			"does not know. The server must be upgraded."
	}
	return "The machine sent evidence that cannot be trusted: " + sentence(err.Error()) + "."
}

func (l *link) takeAbandon(ctx context.Context, abandon wire.Abandon) error {
	if l.intake(abandon.Run) == nil {
		l.release(abandon.Run)
		return nil
	}
	reason := sentence(abandon.Reason) + "."
	if abandon.Lost {
		return l.end(ctx, abandon.Run, repro.Lost, reason)
	}
	return l.fail(ctx, abandon.Run, reason)
}

func (l *link) end(ctx context.Context, runID string, state repro.State, reason string) error {
	if err := l.d.store.EndRun(ctx, runID, state, reason); err != nil {
		return l.releaseIfOver(runID, err)
	}
	l.release(runID)
	if state == repro.Lost {
		nudge(l.d.recheckWatched)
	}
	return nil
}

// releaseIfOver releases a run that err shows to have been cancelled or deleted meanwhile. It returns
// any other error, which is a failure of the store.
func (l *link) releaseIfOver(runID string, err error) error {
	if isOver(err) {
		l.release(runID)
		return nil
	}
	return err
}

func isOver(err error) bool {
	return errors.Is(err, store.ErrConflict) || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrRemoved)
}

// intake is nil unless the link holds the run.
func (l *link) intake(runID string) *intake {
	l.intakesMu.Lock()
	defer l.intakesMu.Unlock()
	return l.intakes[runID]
}

func (l *link) holding() int {
	l.intakesMu.Lock()
	defer l.intakesMu.Unlock()
	return len(l.intakes)
}

func (l *link) release(runID string) {
	l.intakesMu.Lock()
	hadBacklog := l.intakes[runID] != nil && len(l.intakes) > maxUndelivered
	delete(l.intakes, runID)
	l.intakesMu.Unlock()
	l.conn.Send(wire.FromServer{Release: runID})
	if hadBacklog {
		l.d.Wake()
	}
}
