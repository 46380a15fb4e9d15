package actions

import (
	"cmp"
	"context"

	"gpurepro/repro"
	"gpurepro/store"
)

// Cancel ends a run that is waiting or under way, and returns it as it then stands. To cancel the
// run that awaits approval is to withdraw or reject its code.
func (s *Service) Cancel(ctx context.Context, c Caller, runID string) (store.Run, error) {
	run, err := s.Store.Run(ctx, runID)
	if err != nil {
		return store.Run{}, err
	}
	report, err := s.Store.Report(ctx, run.ReportID)
	if err != nil {
		return store.Run{}, err
	}
	if !c.MayCancelRun(report, run) {
		return store.Run{}, c.Forbid("only a member, the report's author or whoever asked for a run may cancel it")
	}
	if err := s.Store.EndRun(ctx, run.ID, repro.Cancelled, cancelReason(c, report, run)); err != nil {
		return store.Run{}, err
	}
	s.Dispatcher.Stop(run.ID)
	return s.Store.Run(ctx, run.ID)
}

func cancelReason(c Caller, report store.Report, run store.Run) string {
	switch {
	case c.Wrote(report):
		return "Its author cancelled it."
	case !c.SignedIn():
		return "The visitor who asked for it cancelled it."
	case run.State == repro.AwaitingApproval:
		return rejectedBy(c)
	default:
		return c.Name + " cancelled it."
	}
}

// Diagnose queues a diagnosis on the configuration where a run showed the bug, and returns the new run.
func (s *Service) Diagnose(ctx context.Context, c Caller, runID string) (store.Run, error) {
	if !c.MayDiagnose() {
		return store.Run{}, c.notMember()
	}
	run, err := s.Store.Run(ctx, runID)
	if err != nil {
		return store.Run{}, err
	}
	if !run.Verdict.ShowedBug() || run.Machine == nil {
		return store.Run{}, refuse(store.ErrConflict, "only a finished run that showed the bug can be diagnosed")
	}
	request, err := s.newRequest(c)
	if err != nil {
		return store.Run{}, err
	}
	request.Kind, request.Configuration = repro.DiagnosisRun, cmp.Or(run.SeatSetup, run.Machine.Configuration())
	queued, err := s.Store.Enqueue(ctx, run.ReportID, request)
	if err != nil {
		return store.Run{}, err
	}
	return queued[0], nil
}
