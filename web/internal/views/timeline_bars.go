package views

import (
	"fmt"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/web/internal/timeline"
)

// A laneView is a lane as drawn. It refers to no span, so keeping it keeps no trace in memory.
type laneView struct {
	process int
	name    string
	rows    [][]barView
}

type barView struct {
	class, name, title string
	left, width, room  float64
	fitsName, loneMark bool
}

func drawLane(lane *timeline.Lane, frame timeline.Interval, columns int) laneView {
	drawn := laneView{process: lane.Process, name: safeText(lane.Name), rows: make([][]barView, len(lane.Rows))}
	for i, row := range lane.Rows {
		for _, bar := range timeline.Bars(row, frame, columns) {
			drawn.rows[i] = append(drawn.rows[i], barView{
				class: barClass(bar), name: spanName(bar.Span), title: barTitle(bar),
				left: bar.Left, width: bar.Width, room: bar.Room,
				fitsName: fitsName(bar), loneMark: bar.Kind == repro.SpanMark && bar.Count == 1,
			})
		}
	}
	return drawn
}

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

// fitsName reports whether enough of a bar's name would fit to be worth showing.
func fitsName(bar timeline.Bar) bool {
	const letter = 0.007 // one letter's share of the width of a wide page
	return bar.Count == 1 && bar.Width > letter*float64(min(len(spanName(bar.Span))+1, 5))
}
