package runner

import (
	"bufio"
	"context"
	"io"
	"strings"

	"gpurepro/internal/suspects"
	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/trace"
)

// A tracer is a tracing library that has been built for this seat.
type tracer struct {
	trace.Tracer
	library *cache.Entry
}

func (t tracer) folder(root string) string { return root + tracersDir + "/" + t.Need }

func (t tracer) addTo(env variables, root string) variables {
	traced := env.with(t.Env(t.folder(root), root+recordsDir))
	if own := env["LD_PRELOAD"]; own != "" && own != traced["LD_PRELOAD"] {
		traced["LD_PRELOAD"] += ":" + own
	}
	return traced
}

// traceCases gives each case one more attempt, for the timeline.
func (x *run) traceCases(ctx context.Context) error {
	var cases []repro.Case
	for _, c := range x.Repro.Cases {
		if built := x.latest[c.Name]; x.Repro.Trace && c.Run != "" && (built == nil || !built.failed) {
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		return nil
	}
	tracers := x.buildTracers(ctx)
	for _, t := range tracers {
		defer t.library.Close()
	}
	if len(tracers) == 0 {
		return ctx.Err()
	}
	spans := newAllowance(x.Limits.Spans, len(cases))
	for _, c := range cases {
		built := x.latest[c.Name]
		if built == nil {
			built = &build{folder: x.prebuilt}
		}
		s := x.runStep(c, suspects.Suspect{}, 1, built)
		s.Traced, s.tracers, s.bringBack = true, tracers, recordsDir
		s.collect = func(number int, end *repro.End, records *bufio.Reader) error {
			return x.sendSpans(number, end, records, &spans)
		}
		number, _, err := x.execute(ctx, s)
		if err != nil {
			return err
		}
		x.add(repro.Event{Attempt: &repro.Trial{Purpose: s.Purpose, Build: built.step, Run: number}})
	}
	return nil
}

func (x *run) buildTracers(ctx context.Context) []tracer {
	var tracers []tracer
	for _, t := range trace.All() {
		if !x.Repro.Uses(repro.Need(t.Need)) {
			continue
		}
		if library, err := x.buildTool(ctx, t.Files, t.Build, x.env); err == nil {
			tracers = append(tracers, tracer{t, library})
		} else if ctx.Err() == nil {
			x.note("There is no %s timeline, because its tracer could not be built: %s.", t.Name, x.public(err))
		}
	}
	return tracers
}

// spanBytes is the room for an average span as JSON. One that takes more counts as several.
const spanBytes = 256

func (x *run) sendSpans(number int, end *repro.End, records *bufio.Reader, spans *allowance) error {
	ended, share := x.now(), spans.share()
	var batch []repro.Span
	var count, bytes, batchBytes int
	flush := func() {
		if len(batch) > 0 {
			x.add(repro.Event{Step: number, Spans: batch})
		}
		batch, batchBytes = nil, 0
	}
	take := func(span repro.Span) {
		room := share
		if span.Kind == repro.SpanCall && span.Error == "" && !span.Unfinished && !span.InvalidatedCapture {
			room -= share / 4 // work on the device is recorded late, and matters more
		}
		if max(count, bytes/spanBytes) >= room {
			end.DroppedSpans++
			return
		}
		if span.Unfinished {
			span.End = max(span.Start, ended)
		}
		span.Name, span.Detail, span.Error = x.redactor.String(span.Name), x.redactor.String(span.Detail), x.redactor.String(span.Error)
		size := encodedSize(span)
		if batchBytes+size > maxEventBytes/2 {
			flush()
		}
		batch, batchBytes, bytes, count = append(batch, span), batchBytes+size, bytes+size, count+1
	}
	err := dirstream.Read(records, func(_ dirstream.Entry, file io.Reader) error {
		dropped, err := trace.Read(file, x.origin, take)
		end.DroppedSpans += dropped
		return err
	})
	flush()
	spans.spend(min(share, max(count, bytes/spanBytes)))
	return err
}

// encodedSize is no less than what the span takes as JSON.
func encodedSize(span repro.Span) int {
	size := 200
	for _, text := range []string{span.Name, span.Detail, span.Error} {
		size += len(text)
		for _, char := range text {
			if char < ' ' || char > '~' || strings.ContainsRune(`"\<>&`, char) {
				size += len(`\u0000`) - 1
			}
		}
	}
	return size
}
