package dispatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"gpurepro/store"
)

// watchSubmitter gives all watched reports one share of the queue between them.
const watchSubmitter = "watch"

// keepQueuingWatched looks again whenever a configuration appears or a run is lost.
func (d *Dispatcher) keepQueuingWatched(ctx context.Context) {
	var again <-chan time.Time
	for {
		select {
		case <-d.recheckWatched:
		case <-again:
		case <-ctx.Done():
			return
		}
		if err := d.queueWatched(ctx); err != nil {
			// The queue or the disk is full, which is reported elsewhere.
			d.log.Debug("queueing watched reports", "error", err)
			again = time.After(d.LostAfter)
		}
	}
}

// CoverWatched queues each watched report on each connected setup that it fits and has no
// verdict on. What finds no room in the queue follows later.
func (d *Dispatcher) CoverWatched(ctx context.Context) error {
	err := d.queueWatched(ctx)
	if err != nil {
		nudge(d.recheckWatched)
	}
	if errors.Is(err, store.ErrQueueFull) {
		return nil
	}
	return err
}

func (d *Dispatcher) queueWatched(ctx context.Context) error {
	// Two callers must not both queue the same run.
	d.queuingWatched.Lock()
	defer d.queuingWatched.Unlock()
	watched, err := d.store.Watched(ctx)
	if err != nil {
		return err
	}
	fitting := map[string][]string{} // the reports that each setup could take
	for _, report := range watched {
		for _, setup := range d.Setups(report) {
			fitting[setup] = append(fitting[setup], report.ID)
		}
	}
	for setup, ids := range fitting {
		reports, err := d.store.WatchedWithout(ctx, setup)
		if err != nil {
			return err
		}
		for _, report := range reports {
			if !slices.Contains(ids, report.ID) {
				continue
			}
			request := store.Request{Submitter: watchSubmitter, Configuration: setup, MaxWaiting: d.MaxWaiting}
			if _, err := d.store.Enqueue(ctx, report.ID, request); err != nil && !isOver(err) {
				return err
			}
		}
	}
	return nil
}
