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
	rowHeight  = 20   // pixels, as in static/timeline-draw.js
	maxColumns = 600  // the most bars that a row tells apart
	drawnBars  = 6000 // shared among all rows, so that a busy trace still makes a small page
)

// A timelineView draws every case's trace on one scale.
type timelineView struct {
	traces      []traceView
	view        timeline.Interval // counted from the start of each trace's focus
	whole       timeline.Interval // likewise
	columns     int
	interactive bool
}

type traceView struct {
	*timeline.Trace
	result                 repro.CaseResult
	lanes                  []*timeline.Lane
	undrawn, otherFailures int
	remarks                []traceRemark
	overlap                string
	keyPoint               string
	unfolded               bool
}

func newTimelineView(r *repro.Record, result repro.Result) timelineView {
	v := timelineView{interactive: timeline.Interactive(r)}
	rows := 1
	var clean []*timeline.Trace
	for _, t := range timeline.Traces(r) {
		tv := traceView{Trace: t}
		if i := slices.IndexFunc(result.Cases, func(c repro.CaseResult) bool { return c.Name == t.Step.Case }); i >= 0 {
			tv.result = result.Cases[i]
		}
		if traced := tv.result.Traced; traced != nil && traced.Outcome == repro.Clean {
			clean = append(clean, t)
		}
		tv.lanes, tv.undrawn = t.Lanes()
		for _, lane := range tv.lanes {
			rows += len(lane.Rows)
		}
		v.traces = append(v.traces, tv)
	}
	for i := range v.traces {
		v.traces[i].addRemarks(clean)
	}
	v.columns = min(max(drawnBars/rows, 4), maxColumns)
	slices.SortStableFunc(v.traces, func(a, b traceView) int { return cmp.Compare(a.rank(), b.rank()) })
	var unfolded []*timeline.Trace
	for i, t := range v.traces {
		if i < 2 || i == 2 && v.traces[1].rank() == 0 {
			v.traces[i].unfolded, unfolded = true, append(unfolded, t.Trace)
		}
	}
	v.view = timeline.View(unfolded)
	v.whole = v.view
	for _, t := range v.traces {
		v.whole.Start = min(v.whole.Start, t.Spans[0].Start-t.Focus.Start)
		v.whole.End = max(v.whole.End, t.End-t.Focus.Start+v.view.Length()/30)
	}
	return v
}

// explains reports whether the timeline has something to say about the bug.
func (v timelineView) explains() bool {
	return len(v.traces) > 0 && v.traces[0].rank() == 0 && v.traces[0].keyPoint != ""
}

// rank puts the bug first and what fixes it just below.
func (t traceView) rank() int {
	switch c := t.result; {
	case c.Role == repro.Bug && c.Outcome != repro.Clean:
		return 0
	case c.Works:
		return 1
	default:
		return 2
	}
}

// frame is the shared view in the trace's own time.
func (v timelineView) frame(t traceView) timeline.Interval {
	return timeline.Interval{Start: t.Focus.Start + v.view.Start, End: t.Focus.Start + v.view.End}
}

// A tracePin marks the place of a remark.
type tracePin struct {
	traceRemark
	share float64
	shift int // pixels by which its number moves aside for the one before
}

func (v timelineView) pins(t traceView) []tracePin {
	const crowded = 0.02 // the share of the view within which two numbers would collide
	const width = 19     // pixels
	var pins []tracePin
	for i, r := range t.remarks {
		pin := tracePin{traceRemark: r, share: float64(r.at-v.frame(t).Start) / float64(v.view.Length())}
		if i > 0 && pin.share-pins[i-1].share < crowded {
			pin.shift = pins[i-1].shift + width
		}
		pins = append(pins, pin)
	}
	return pins
}

func (t traceView) manyProcesses() bool { return t.lanes[0].Process != t.lanes[len(t.lanes)-1].Process }

func barClass(bar timeline.Bar) string {
	if timeline.Problem(bar.Span) != "" {
		return "k-problem"
	}
	if slices.Contains(spanKinds, bar.Kind) {
		return "k-" + string(bar.Kind)
	}
	return "k-call"
}

var spanKinds = []repro.SpanKind{
	repro.SpanKernel, repro.SpanCopy, repro.SpanMemset,
	repro.SpanCall, repro.SpanDriver, repro.SpanRange, repro.SpanMark,
}

func barTitle(bar timeline.Bar) string {
	if bar.Count > 1 {
		return fmt.Sprintf("%s and %d more", spanName(bar.Span), bar.Count-1)
	}
	parts := []string{
		spanName(bar.Span), formatDuration(bar.End - bar.Start), shorten(safeText(bar.Detail), 80),
		safeText(timeline.Problem(bar.Span)),
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func tickLabel(tick time.Duration) string {
	if tick == 0 {
		return "0"
	}
	return formatDuration(tick)
}

// fitsName reports whether enough of a bar's name would fit to be worth showing.
func fitsName(bar timeline.Bar) bool {
	const letter = 0.007 // one letter's share of the width of a wide page
	return bar.Count == 1 && bar.Width > letter*float64(min(len(spanName(bar.Span))+1, 5))
}
