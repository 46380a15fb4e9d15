package web

import (
	"fmt"
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/dispatch"
	"gpurepro/web/internal/loadqueue"
	"gpurepro/web/internal/quota"
	"gpurepro/web/internal/views"
)

// A loader reads the reports and runs that requests name.
type loader struct {
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	quota      *quota.Limiter
	queue      *loadqueue.Queue
	timelines  *lru.Cache[string, *views.Timeline] // by run
}

func newLoader(db *store.Store, dispatcher *dispatch.Dispatcher, limiter *quota.Limiter) *loader {
	timelines, _ := lru.New[string, *views.Timeline](cachedTimelines) // fails only for a size below 1
	return &loader{store: db, dispatcher: dispatcher, quota: limiter, queue: loadqueue.New(), timelines: timelines}
}

func (l *loader) findReport(r *http.Request) (store.Report, error) {
	return l.store.Report(r.Context(), r.PathValue("report"))
}

func (l *loader) findReportWithCode(r *http.Request) (store.Report, *repro.Repro, error) {
	report, err := l.findReport(r)
	if err != nil {
		return report, nil, err
	}
	code, err := l.store.Repro(r.Context(), report)
	return report, code, err
}

// findRun finds the run that the address names, or else the one that its report's permalink shows.
func (l *loader) findRun(r *http.Request) (report store.Report, run store.Run, err error) {
	ctx, reportID, runID := r.Context(), r.PathValue("report"), r.PathValue("run")
	if reportID == "" { // the API names a run without its report
		run, err = l.store.Run(ctx, runID)
		if err == nil {
			report, err = l.store.Report(ctx, run.ReportID)
		}
		return report, run, err
	}
	report, err = l.store.Report(ctx, reportID)
	if err != nil {
		return report, run, err
	}
	if runID == "" {
		runID = r.URL.Query().Get("run")
	}
	if runID == "" {
		run, err = l.store.LeadingRun(ctx, reportID)
		return report, run, err
	}
	run, err = l.store.Run(ctx, runID)
	if err == nil && run.ReportID != reportID {
		err = refuse(http.StatusNotFound, "that run belongs to another report; check that the link is complete")
	}
	return report, run, err
}

// describe fills in what the store does not keep of a run that has not ended: why it is in its state
// and, unless the record is nil, its result so far.
func (l *loader) describe(run store.Run, record *repro.Record) store.Run {
	if run.State.Ended() {
		return run
	}
	if record != nil {
		run.Result = record.Progress(run.Result)
	}
	switch run.State {
	case repro.AwaitingApproval:
		run.Reason = "Waiting for a member to read and approve the code."
	case repro.Queued:
		run.Reason, _ = l.dispatcher.Waiting(run.ID)
	default:
		run.Reason = "Running on the machine “" + run.Agent + "”."
		run.Silent = l.dispatcher.IsSilent(run)
		if run.Silent {
			run.Reason = fmt.Sprintf("The machine “%s” has gone silent. After %s of silence, the run is lost.",
				run.Agent, l.dispatcher.LostAfter)
		}
	}
	return run
}

// describeSweep fills in what the store does not keep of a sweep: its addresses, which begin with the
// given base, and why an open one is in its state.
func (l *loader) describeSweep(s store.Sweep, baseURL string) store.Sweep {
	s.URL = baseURL + views.SweepPath(s)
	for i, point := range s.Points {
		if point.Run != "" {
			s.Points[i].URL = baseURL + views.PointPath(point)
		}
	}
	if !s.State.Ended() {
		s.Reason = l.dispatcher.SweepReason(s)
	}
	return s
}
