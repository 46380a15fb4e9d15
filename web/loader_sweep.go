package web

import (
	"context"
	"net/http"
	"slices"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/summary"
)

// sweeps lists a report's sweeps, with the one that its page leads with first. Only that one has its machine.
func (l *loader) sweeps(ctx context.Context, report store.Report) ([]summary.Sweep, error) {
	stored, err := l.store.Sweeps(ctx, report.ID)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	var sweeps []summary.Sweep
	for _, s := range stored {
		sweeps = append(sweeps, summary.Sweep{Sweep: s})
	}
	slices.SortStableFunc(sweeps, func(a, b summary.Sweep) int { return a.Rank() - b.Rank() })
	sweeps[0], err = l.completeSweep(ctx, sweeps[0].Sweep)
	return sweeps, err
}

// sweepOfPoint reads a sweep without its machine. It is nil for an empty id.
func (l *loader) sweepOfPoint(ctx context.Context, id string) (*summary.Sweep, error) {
	if id == "" {
		return nil, nil
	}
	found, err := l.store.Sweep(ctx, id)
	return &summary.Sweep{Sweep: found}, err
}

// findSweep finds a sweep of the report that the address names.
func (l *loader) findSweep(r *http.Request, id string) (summary.Sweep, error) {
	report, err := l.findReport(r)
	if err != nil {
		return summary.Sweep{}, err
	}
	found, err := l.store.Sweep(r.Context(), id)
	if err != nil {
		return summary.Sweep{}, err
	}
	if found.ReportID != report.ID {
		return summary.Sweep{}, refuse(http.StatusNotFound,
			"that sweep belongs to another report; check that the link is complete")
	}
	return l.completeSweep(r.Context(), found)
}

// findAnswer finds the sweep that the query names, or else the report's leading one. It is nil if that has no answer.
func (l *loader) findAnswer(r *http.Request, report store.Report) (*summary.Sweep, error) {
	if id := r.URL.Query().Get("sweep"); id != "" {
		found, err := l.findSweep(r, id)
		return summary.Answering(found), err
	}
	sweeps, err := l.sweeps(r.Context(), report)
	return summary.Answering(sweeps...), err
}

// completeSweep adds the reason, and the machine as one of the sweep's runs recorded it.
func (l *loader) completeSweep(ctx context.Context, s store.Sweep) (summary.Sweep, error) {
	complete := summary.Sweep{Sweep: l.describeSweep(s, "")}
	for _, point := range s.Points {
		if point.Verdict == "" && point.State != repro.Running {
			continue
		}
		run, err := l.store.Run(ctx, point.Run)
		if err != nil || run.Machine != nil {
			complete.Sample = run
			return complete, err
		}
	}
	return complete, nil
}
