package web

import (
	"context"

	"gpurepro/internal/sourcediff"
	"gpurepro/store"
	"gpurepro/web/internal/summary"
)

// forks reads a report's own result as a fork, and those of its forks.
func (l *loader) forks(ctx context.Context, report store.Report) (f summary.Forks, err error) {
	f.Own, err = l.fork(ctx, report)
	if err != nil {
		return f, err
	}
	f.Listed, err = l.store.Forks(ctx, report.ID)
	if fix, found := summary.ConfirmedFix(f.Listed); found {
		f.Fix, err = l.fork(ctx, fix)
	}
	return f, err
}

// fork sets a fork's result beside its change. It is nil for any other report.
func (l *loader) fork(ctx context.Context, report store.Report) (*summary.Fork, error) {
	if report.Fork == nil {
		return nil, nil
	}
	original, err := l.store.Report(ctx, report.Original)
	if err != nil {
		return nil, err
	}
	before, err := l.store.Repro(ctx, original)
	if err != nil {
		return nil, err
	}
	after, err := l.store.Repro(ctx, report)
	if err != nil {
		return nil, err
	}
	diff := sourcediff.Of(before.Files, after.Files)
	return &summary.Fork{Result: *report.Fork, Report: report, Original: original, Diff: diff}, nil
}
