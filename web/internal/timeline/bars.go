package timeline

import (
	"time"

	"gpurepro/repro"
)

// A Bar is a span as drawn, or a group of spans too narrow to tell apart.
type Bar struct {
	*Span               // for a group, the first with the highest priority
	Count       int     // of spans
	Left, Width float64 // as shares of the view
	Room        float64 // from Left to the next bar
}

// Bars draws a row. The view is in the trace's own time; columns is how many bars can be told apart.
func Bars(row []*Span, view Interval, columns int) []Bar {
	share := func(at time.Duration) float64 { return min(max(float64(at-view.Start)/float64(view.Length()), 0), 1) }
	column := 1 / float64(columns)
	var bars []Bar
	lastNarrow := false
	for _, s := range row {
		if s.End < view.Start || s.Start > view.End {
			continue
		}
		left, right := share(s.Start), share(s.End)
		narrow := right-left < column
		if n := len(bars) - 1; lastNarrow && narrow && left < bars[n].Left+bars[n].Width+column {
			bars[n].Count, bars[n].Width = bars[n].Count+1, right-bars[n].Left
			if priority(s) > priority(bars[n].Span) {
				bars[n].Span = s
			}
			continue
		}
		if n := len(bars) - 1; n >= 0 {
			bars[n].Room = left - bars[n].Left
		}
		bars = append(bars, Bar{Span: s, Count: 1, Left: left, Width: right - left, Room: 1 - left})
		lastNarrow = narrow
	}
	return bars
}

// priority decides which span stands for a group: a failed call, or else a kernel.
func priority(s *Span) int {
	switch {
	case failed(s):
		return 2
	case s.Kind == repro.SpanKernel:
		return 1
	default:
		return 0
	}
}

// Ticks returns round times within the view, at most count of them.
func Ticks(view Interval, count int) []time.Duration {
	step := time.Duration(1)
	for i := 0; view.Length()/step >= time.Duration(count); i++ {
		step = step * []time.Duration{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10
	}
	var ticks []time.Duration
	for at := view.Start / step * step; at <= view.End; at += step {
		if at >= view.Start {
			ticks = append(ticks, at)
		}
	}
	return ticks
}
