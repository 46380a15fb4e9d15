package actions

import (
	"cmp"
	"context"

	"gpurepro/repro"
	"gpurepro/store"
)

// Approve lets a report's code run, if it has the hash of the code that the member saw. A report's
// code never changes, so an empty hash stands for the report's own.
func (s *Service) Approve(ctx context.Context, c Caller, reportID, hash string) error {
	if !c.MayApprove() {
		return c.notMember()
	}
	report, err := s.Store.Report(ctx, reportID)
	if err != nil {
		return err
	}
	if report.Original != "" && !report.Approved { // Machines have come and gone since the fork was submitted.
		var where store.Request
		if err := s.place(ctx, report, &where); err != nil {
			return err
		}
		if err := s.Store.PlaceUnapproved(ctx, report.ID, where.Agent, where.Configuration); err != nil {
			return err
		}
	}
	return s.Store.Approve(ctx, report.ID, cmp.Or(hash, report.Hash), c.ID)
}

// Reject refuses code that awaits a review. It stops no run that has begun.
func (s *Service) Reject(ctx context.Context, c Caller, reportID string) error {
	if !c.MayApprove() {
		return c.notMember()
	}
	return s.Store.Reject(ctx, reportID, rejectedBy(c))
}

func rejectedBy(c Caller) string { return c.Name + " read the code and did not approve it." }

// Watch turns on or off a report's runs on each configuration that has no verdict for it.
func (s *Service) Watch(ctx context.Context, c Caller, reportID string, watched bool) error {
	if !c.MayWatch() {
		return c.notMember()
	}
	report, err := s.Store.Report(ctx, reportID)
	if err != nil {
		return err
	}
	if err := s.Store.Watch(ctx, report.ID, watched); err != nil {
		return err
	}
	return s.Dispatcher.CoverWatched(ctx)
}

// DeleteReport removes a report with its runs and sweeps, and stops those that are under way.
func (s *Service) DeleteReport(ctx context.Context, c Caller, reportID string) error {
	report, err := s.Store.Report(ctx, reportID)
	if err != nil {
		return err
	}
	if !c.MayDelete(report) {
		return c.Forbid("only its author or an administrator may delete a report")
	}
	reason := "this report was taken down by an administrator"
	if c.Wrote(report) {
		reason = "this report was deleted by its author"
	}
	running, _, err := s.Store.OpenRuns(ctx, repro.Running, -1)
	if err != nil {
		return err
	}
	if err := s.Store.RemoveReport(ctx, report.ID, reason); err != nil {
		return err
	}
	for _, entry := range running {
		if entry.Report.ID == report.ID || entry.Report.SweepID != "" && entry.Report.Parent == report.ID {
			s.Dispatcher.Stop(entry.Run.ID)
		}
	}
	return nil
}
