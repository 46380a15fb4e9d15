package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/store"
)

const (
	// maxFaults is how many runs in a row a machine may fail by its own fault before it is set aside.
	maxFaults = 3
	// asideTime is how long it then gets no run. One more fault after that sets it aside again.
	asideTime = 10 * time.Minute
)

// faults counts a machine's faults since it last finished a run.
type faults struct {
	count  int
	latest time.Time
}

// whySetAside is empty unless the machine keeps failing.
func (f faults) whySetAside() string {
	if f.count < maxFaults || time.Since(f.latest) > asideTime {
		return ""
	}
	return fmt.Sprintf("is set aside for %.0f minutes, because its last %d runs failed by its own fault",
		asideTime.Minutes(), f.count)
}

// isMachineFault reports whether an event ends its run for a cause that another machine may not have.
func isMachineFault(e repro.Event) bool {
	return e.Finish != nil && e.Finish.State == repro.Errored && e.Finish.MachineFault
}

// fail ends a run that this machine could not carry out. It is retried only if another could take it, so that
// nobody waits a day for a retry when there is an answer to give.
func (l *link) fail(ctx context.Context, runID, reason string) error {
	var entry store.Entry
	var err error
	entry.Run, err = l.d.store.Run(ctx, runID)
	if err == nil {
		entry.Report, err = l.d.store.Report(ctx, entry.Run.ReportID)
	}
	if err != nil {
		return l.releaseIfOver(runID, err)
	}
	l.d.mu.Lock()
	l.faults = faults{count: l.faults.count + 1, latest: time.Now()}
	elsewhere := slices.ContainsFunc(l.d.allSeats(), func(s *seat) bool {
		return s.link != l && s.wantedBy(&entry) && s.whySwitchedOff() == "" &&
			s.whyUnfit(&entry.Report, entry.Run.Kind) == ""
	})
	l.d.mu.Unlock()
	if !elsewhere {
		return l.end(ctx, runID, repro.Errored, reason)
	}
	if err := l.d.store.RetryElsewhere(ctx, runID, reason); err != nil {
		return l.releaseIfOver(runID, err)
	}
	l.release(runID)
	return nil
}

func (l *link) forgetFaults() {
	l.d.mu.Lock()
	defer l.d.mu.Unlock()
	l.faults = faults{}
}

// endStranded cancels the waiting runs that only a revoked agent could take.
func (d *Dispatcher) endStranded(ctx context.Context) error {
	const reason = "The machine that it asked for was revoked. Run it again to use another."
	stranded, err := d.store.StrandedRuns(ctx)
	for _, runID := range stranded {
		err = errors.Join(err, d.end(ctx, runID, repro.Cancelled, reason))
	}
	return err
}
