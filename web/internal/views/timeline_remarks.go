package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gpurepro/repro"
	"gpurepro/web/internal/timeline"
)

const (
	shownFailures = 5 // listed under one trace; the rest are counted
	shownWaits    = 5 // listed under one trace
)

// A traceRemark is a numbered observation, pinned to its place in the drawing.
type traceRemark struct {
	timeline.Interval // what to zoom to
	at                time.Duration
	tone, text        string
}

// addRemarks describes the trace's failures and waits, and picks the most important as its key point. A call that
// fails in a clean case too does not explain the bug.
func (t *traceView) addRemarks(trace *timeline.Trace, clean []*timeline.Trace) {
	failures, others := trace.Failures(shownFailures)
	t.otherFailures = others
	for _, failure := range failures {
		t.remarks = append(t.remarks, failureRemark(failure))
	}
	waits := trace.Waits()
	slices.SortStableFunc(waits, func(a, b timeline.Wait) int { return cmp.Compare(waitRank(a), waitRank(b)) })
	for _, wait := range waits[:min(len(waits), shownWaits)] {
		t.remarks = append(t.remarks, waitRemark(wait))
	}
	failures = slices.DeleteFunc(failures, func(failure timeline.Failure) bool {
		return slices.ContainsFunc(clean, func(other *timeline.Trace) bool { return other.Has(failure) })
	})
	if len(failures) > 0 {
		severe := func(f timeline.Failure) bool { return f.InvalidatedCapture || f.Unfinished }
		t.keyPoint = failureRemark(failures[max(slices.IndexFunc(failures, severe), 0)]).text
	} else if i := slices.IndexFunc(waits, func(w timeline.Wait) bool { return w.OverlappedLater }); i >= 0 {
		t.keyPoint = fmt.Sprintf("%s waited for %s after %s.",
			markSpan(waits[i].Kernel), markSpan(waits[i].Before), safeText(waits[i].Activity.Name))
	}
	slices.SortStableFunc(t.remarks, func(a, b traceRemark) int { return cmp.Compare(a.at, b.at) })
	if o := trace.Overlap(); o.Together > 0 {
		t.overlap = fmt.Sprintf("%s, overlapping for %s of %s (%s)",
			plural(o.Kernels, "kernel"), formatDuration(o.Together), formatDuration(o.Busy),
			percentage(o.Together, o.Busy))
	} else if o.Lanes > 1 {
		t.overlap = plural(o.Kernels, "kernel") + ", never overlapping"
	}
}

// waitRank puts first the waits that the driver's own work fills, since the program's source does not show those.
func waitRank(w timeline.Wait) int {
	if w.Activity.Kind == repro.SpanDriver {
		return 0
	}
	return 1
}

func failureRemark(t timeline.Failure) traceRemark {
	text := markSpan(t.Span)
	if t.Forked {
		text = "In a forked child, " + text
	}
	if t.Within != nil {
		text += ", inside " + markSpan(t.Within) + ","
	}
	text += " " + safeText(timeline.Problem(t.Span))
	if t.Count > 1 {
		text += ", " + plural(t.Count, "time")
	}
	interval := timeline.Interval{Start: t.Start, End: t.End}
	return traceRemark{Interval: interval, at: t.Start, tone: "bad", text: text + "."}
}

func waitRemark(w timeline.Wait) traceRemark {
	remark := traceRemark{Interval: w.Interval, at: w.End, tone: "warn"}
	switch kernel, before := markSpan(w.Kernel), markSpan(w.Before); {
	case w.LoadedAtLaunch:
		remark.text = fmt.Sprintf("%s waited %s, until %s in %s had ended. Its launch included %s (%s).",
			kernel, formatDuration(w.Length()), before, safeText(w.Before.Lane),
			safeText(w.Activity.Name), formatDuration(w.ActivityTime))
		if w.OverlappedLater {
			remark.text += " Later on, the two did overlap."
		}
	case w.Activity.Kind == repro.SpanDriver:
		remark.text = fmt.Sprintf("%s began only after %s had ended, with %s of %s in between.",
			kernel, before, formatDuration(w.ActivityTime), safeText(w.Activity.Name))
	default:
		remark.tone = "neutral"
		remark.text = fmt.Sprintf("%s began only after %s had ended: the host first spent %s in %s.",
			kernel, before, formatDuration(w.ActivityTime), markSpan(w.Activity))
	}
	if w.Count > 1 {
		remark.text += fmt.Sprintf(" It had %d such waits.", w.Count)
	}
	return remark
}

// spanName drops a kernel's parameters and long template arguments, which the details have.
func spanName(s *timeline.Span) string {
	name := s.Name
	if at := strings.LastIndexByte(name, '('); s.Kind == repro.SpanKernel && at > 0 && strings.HasSuffix(name, ")") {
		name = strings.TrimPrefix(name[:at], "void ")
	}
	if plain, _, generic := strings.Cut(name, "<"); s.Kind == repro.SpanKernel && generic && len(name) > 60 {
		name = strings.TrimPrefix(plain, "void ") + "<…>"
	}
	return shorten(safeText(name), 80)
}

func markSpan(s *timeline.Span) string { return markName(spanName(s)) }
