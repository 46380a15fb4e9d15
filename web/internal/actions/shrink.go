package actions

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gpurepro/internal/usage"
	"gpurepro/repro"
	"gpurepro/store"
)

// Shrink queues a search for a smaller repro, where a run showed the bug. A zero limit means the default.
// If the report is being shrunk already, that run comes with the refusal.
func (s *Service) Shrink(ctx context.Context, c Caller, runID string, limit time.Duration) (store.Run, error) {
	if !c.MayShrink() {
		return store.Run{}, c.notMember()
	}
	longest := usage.MaxShrinkTime(s.Limits)
	if limit > longest {
		return store.Run{}, refuse(ErrInvalid, fmt.Sprintf("a search may take at most %s on this server", longest))
	}
	run, err := s.Store.Run(ctx, runID)
	if err != nil {
		return store.Run{}, err
	}
	report, err := s.Store.Report(ctx, run.ReportID)
	if err != nil {
		return store.Run{}, err
	}
	if err := s.checkShrinkable(ctx, report, run); err != nil {
		return store.Run{}, err
	}
	request, err := s.newRequest(c)
	if err != nil {
		return store.Run{}, err
	}
	// Machines of one configuration may still differ, so the very one comes first.
	request.Agent, request.Configuration = run.AgentID, cmp.Or(run.SeatSetup, run.Machine.Configuration())
	if !s.Dispatcher.CanShrink(report, request) {
		request.Agent = ""
	}
	request.ShrinkTime = cmp.Or(limit, min(repro.DefaultShrinkTime, longest))
	return s.Store.QueueShrink(ctx, run, request)
}

func (s *Service) checkShrinkable(ctx context.Context, report store.Report, run store.Run) error {
	code, err := s.Store.Repro(ctx, report)
	if err != nil {
		return err
	}
	if err := code.CheckShrinkable(run.Result); err != nil {
		return refuse(store.ErrConflict, err.Error())
	}
	return nil
}
