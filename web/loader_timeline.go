package web

import (
	"context"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/timeline"
	"gpurepro/web/internal/views"
)

const (
	// cachedTimelines is how many drawn timelines are kept. Each has at most a few thousand bars.
	cachedTimelines = 32
	// minCachedSpans keeps timelines that are quick to draw from pushing out those that take seconds.
	minCachedSpans = 10_000
)

// spans reads the spans of a record that withEvidence has loaded, and has reserved their memory for.
func (l *loader) spans(ctx context.Context, run store.Run, record *repro.Record) (*timeline.Run, error) {
	spans := timeline.Of(record)
	_, err := l.store.Events(ctx, run.ID, 0, func(e repro.Event) error {
		spans.Add(e.Step, e.Spans)
		return ctx.Err()
	}, repro.SpanEvent)
	return spans, err
}

// drawTimeline is for an ended run, whose timeline is the same for every viewer.
func (l *loader) drawTimeline(ctx context.Context, run store.Run, record *repro.Record) (*views.Timeline, error) {
	if drawn, ok := l.timelines.Get(run.ID); ok { // another request may have drawn it while this one waited
		return drawn, nil
	}
	spans, err := l.spans(ctx, run, record)
	if err != nil {
		return nil, err
	}
	drawn := views.DrawTimeline(spans, record.Progress(run.Result))
	if spans.Count() >= minCachedSpans {
		l.timelines.Add(run.ID, drawn)
	}
	return drawn, nil
}
