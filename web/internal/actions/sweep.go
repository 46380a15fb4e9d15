package actions

import (
	"context"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/store"
)

// Sweep starts running an approved report over a package's versions or a parameter's values.
func (s *Service) Sweep(ctx context.Context, c Caller, reportID string, request sweep.Request) (store.Sweep, error) {
	if !c.MaySweep() {
		return store.Sweep{}, c.notMember()
	}
	report, err := s.Store.Report(ctx, reportID)
	if err != nil {
		return store.Sweep{}, err
	}
	code, err := s.Store.Repro(ctx, report)
	if err != nil {
		return store.Sweep{}, err
	}
	plan, err := sweep.New(code, report.Values, request)
	if err != nil {
		return store.Sweep{}, err
	}
	id, err := s.Store.CreateSweep(ctx, report.ID, c.ID, plan)
	if err != nil {
		return store.Sweep{}, err
	}
	return s.Store.Sweep(ctx, id)
}

// CancelSweep ends a sweep with its open run, and returns it as it then stands.
func (s *Service) CancelSweep(ctx context.Context, c Caller, sweepID string) (store.Sweep, error) {
	found, err := s.Store.Sweep(ctx, sweepID)
	if err != nil {
		return store.Sweep{}, err
	}
	report, err := s.Store.Report(ctx, found.ReportID)
	if err != nil {
		return store.Sweep{}, err
	}
	if !c.MayCancel(report) {
		return store.Sweep{}, c.Forbid("only a member or the report's author may cancel a sweep")
	}
	reason := "The report's author cancelled it."
	if c.SignedIn() {
		reason = c.Name + " cancelled it."
	}
	run, err := s.Store.EndSweep(ctx, found.ID, repro.Cancelled, reason)
	if err != nil {
		return store.Sweep{}, err
	}
	s.Dispatcher.Stop(run)
	return s.Store.Sweep(ctx, found.ID)
}
