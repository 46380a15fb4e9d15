package store

import (
	"context"
	"encoding/json"

	"gpurepro/repro"
)

// QueueShrink adds a search for a smaller form of a run's report. A report has one open search at a time: the
// request for a second is refused with ErrConflict, beside the first.
func (s *Store) QueueShrink(ctx context.Context, of Run, request Request) (run Run, err error) {
	request.Kind, request.shrinkOf = repro.ShrinkRun, of.ID
	err = s.write(ctx, func(tx *change) error {
		report, err := findReport(ctx, tx, of.ReportID)
		switch {
		case err != nil:
			return err
		case report.SweepID != "":
			return refuse(ErrConflict, "this is one point of a sweep; fork it, and shrink the fork")
		case !report.Approved:
			return refuse(ErrConflict, "the code has not been approved; a member must read and approve it first")
		}
		run, err = one(ctx, tx, runColumns, nil,
			selectRuns+`WHERE report_id = ? AND kind = ? AND ended IS NULL`, report.ID, repro.ShrinkRun)
		if err != nil {
			return err
		}
		if run.ID != "" {
			return refuse(ErrConflict, "the run %s is already shrinking this report; wait for it, or cancel it", run.ID)
		}
		queued, err := tx.enqueue(ctx, report.ID, []Request{request})
		if err == nil {
			run = queued[0]
		}
		return err
	})
	return run, err
}

// ShrinkLocks gives a search the locks of the run that showed the bug, which may not be its report's.
// There are none for any other run, or if those cannot be passed on.
func (s *Store) ShrinkLocks(ctx context.Context, run Run) ([]repro.Lock, error) {
	if run.shrinkOf == "" {
		return nil, nil
	}
	shown, err := s.Run(ctx, run.shrinkOf)
	if err != nil || !shown.Witnessed() {
		return nil, err
	}
	record, _, err := s.Record(ctx, shown)
	if err != nil {
		return nil, err
	}
	if text, _ := json.Marshal(record.Locks()); len(text) > maxLockBytes {
		return nil, nil
	}
	return record.Locks(), nil
}

// foundSmaller reports whether an open run's search has found anything.
func (s *Store) foundSmaller(ctx context.Context, tx *change, run Run) (bool, error) {
	if run.Kind != repro.ShrinkRun {
		return false, nil
	}
	record, _, err := s.record(ctx, tx, run, []repro.EventKind{repro.OutlineEvent})
	return err == nil && record.Shrink != nil && record.Shrink.Best != nil, err
}
