package views

import (
	"cmp"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/web/internal/timeline"
)

const (
	rowHeight  = 20   // pixels, as in static/timeline-draw.js
	maxColumns = 600  // the most bars that a row tells apart
	drawnBars  = 6000 // shared among all rows, so that a busy trace still makes a small page
)

// A Timeline draws every case's trace on one scale. It is small whatever the run's size, and never changes.
type Timeline struct {
	traces      []traceView
	view        timeline.Interval // counted from the start of each trace's focus
	whole       timeline.Interval // likewise
	interactive bool
}

type traceView struct {
	step                            int
	caseName                        string
	result                          repro.CaseResult
	focus                           timeline.Interval
	lanes                           []laneView
	undrawn, otherFailures, dropped int
	gaps                            []string
	remarks                         []traceRemark
	overlap                         string
	keyPoint                        string
	unfolded                        bool
}

// DrawTimeline draws an ended run's spans.
func DrawTimeline(run *timeline.Run, result repro.Result) *Timeline {
	resultOf := func(t *timeline.Trace) repro.CaseResult {
		if i := slices.IndexFunc(result.Cases, func(c repro.CaseResult) bool { return c.Name == t.Step.Case }); i >= 0 {
			return result.Cases[i]
		}
		return repro.CaseResult{}
	}
	traces := run.Traces()
	slices.SortStableFunc(traces, func(a, b *timeline.Trace) int {
		return cmp.Compare(traceRank(resultOf(a)), traceRank(resultOf(b)))
	})
	clean := slices.DeleteFunc(slices.Clone(traces), func(t *timeline.Trace) bool {
		traced := resultOf(t).Traced
		return traced == nil || traced.Outcome != repro.Clean
	})
	unfolded := min(len(traces), 2)
	if len(traces) > 2 && traceRank(resultOf(traces[1])) == 0 {
		unfolded = 3
	}
	v := &Timeline{interactive: run.Interactive(), view: timeline.View(traces[:unfolded])}
	v.whole = v.view
	for i, t := range traces {
		v.traces = append(v.traces, describeTrace(t, resultOf(t), clean))
		v.traces[i].unfolded = i < unfolded
		v.whole.Start = min(v.whole.Start, t.Spans[0].Start-t.Focus.Start)
		v.whole.End = max(v.whole.End, t.End-t.Focus.Start+v.view.Length()/30)
	}
	v.drawLanes(traces)
	return v
}

func describeTrace(t *timeline.Trace, result repro.CaseResult, clean []*timeline.Trace) traceView {
	view := traceView{step: t.Step.Number, caseName: t.Step.Case, result: result, focus: t.Focus}
	if t.Step.End != nil {
		view.dropped = t.Step.End.DroppedSpans
	}
	for _, gap := range t.Gaps(shownFailures) {
		view.gaps = append(view.gaps, safeText(gap))
	}
	view.addRemarks(t, clean)
	return view
}

func (v *Timeline) drawLanes(traces []*timeline.Trace) {
	lanes, rows := make([][]*timeline.Lane, len(traces)), 1
	for i, t := range traces {
		lanes[i], v.traces[i].undrawn = t.Lanes()
		for _, lane := range lanes[i] {
			rows += len(lane.Rows)
		}
	}
	columns := min(max(drawnBars/rows, 4), maxColumns)
	for i, t := range v.traces {
		for _, lane := range lanes[i] {
			v.traces[i].lanes = append(v.traces[i].lanes, drawLane(lane, v.frame(t), columns))
		}
	}
}

// explains reports whether the timeline has something to say about the bug.
func (v *Timeline) explains() bool {
	return len(v.traces) > 0 && traceRank(v.traces[0].result) == 0 && v.traces[0].keyPoint != ""
}

// traceRank puts the bug first and what fixes it just below.
func traceRank(c repro.CaseResult) int {
	switch {
	case c.Role == repro.Bug && c.Outcome != repro.Clean:
		return 0
	case c.Works:
		return 1
	default:
		return 2
	}
}

// frame is the shared view in the trace's own time.
func (v *Timeline) frame(t traceView) timeline.Interval {
	return timeline.Interval{Start: t.focus.Start + v.view.Start, End: t.focus.Start + v.view.End}
}

// A tracePin marks the place of a remark.
type tracePin struct {
	traceRemark
	share float64
	shift int // pixels by which its number moves aside for the one before
}

func (v *Timeline) pins(t traceView) []tracePin {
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

func (t traceView) manyProcesses() bool { return t.lanes[0].process != t.lanes[len(t.lanes)-1].process }

func tickLabel(tick time.Duration) string {
	if tick == 0 {
		return "0"
	}
	return formatDuration(tick)
}
