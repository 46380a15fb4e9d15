// Package timeline lays out a run's spans, and works out what they show.
package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gpurepro/repro"
)

// maxLength is the longest trace that is drawn. Later times are clamped to it, so that sums cannot overflow.
const maxLength = 2 * time.Hour

// A Trace is one step's spans, with times on the run's clock.
type Trace struct {
	Step *repro.Step
	// Spans are in the order of their starts, and each comes before those that it contains. Do not change them.
	Spans []*Span
	// Focus is the part worth a first look: the device's work and the calls that went wrong.
	Focus Interval
	Began time.Duration // the step's beginning
	End   time.Duration // of the last span
}

// An Interval is a stretch of time.
type Interval struct{ Start, End time.Duration }

// Length is negative for an interval that ends before it starts.
func (i Interval) Length() time.Duration { return i.End - i.Start }

func (i Interval) overlap(s *Span) time.Duration {
	return min(i.End, s.End) - max(i.Start, s.Start)
}

// Traces returns the first trace of each case that has one, in the manifest's order.
func (r *Run) Traces() []*Trace {
	var traces []*Trace
	for _, c := range r.record.Repro.Cases {
		traced := func(s *repro.Step) bool { return s.Case == c.Name && len(r.batches[s.Number]) > 0 }
		if i := slices.IndexFunc(r.record.Steps, traced); i >= 0 {
			traces = append(traces, r.trace(r.record.Steps[i]))
		}
	}
	focusOnCaptures(traces)
	return traces
}

func (r *Run) trace(step *repro.Step) *Trace {
	t := &Trace{Step: step, Began: beginning(step)}
	for _, batch := range r.batches[step.Number] {
		for i := range batch {
			t.Spans, t.End = append(t.Spans, &batch[i]), max(t.End, batch[i].End)
		}
	}
	slices.SortFunc(t.Spans, func(a, b *Span) int {
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Compare(b.End, a.End)
	})
	t.Focus = t.focus()
	return t
}

func (t *Trace) focus() Interval {
	isKernel := func(s *Span) bool { return s.Kind == repro.SpanKernel }
	for _, anchor := range []func(*Span) bool{isKernel, (*Span).OnDevice} {
		if slices.ContainsFunc(t.Spans, anchor) {
			from := t.extent(func(s *Span) bool { return anchor(s) || failed(s) })
			return Interval{Start: from.Start, End: max(from.End, t.extent((*Span).OnDevice).End)}
		}
	}
	return t.extent(func(*Span) bool { return true })
}

// focusOnCaptures lines the traces up at the beginning of a capture, if one of them invalidated it.
// Calls in a capture take microseconds, and would be lost in a wider view.
func focusOnCaptures(traces []*Trace) {
	var length time.Duration
	begins := map[*Trace]time.Duration{}
	for _, t := range traces {
		for _, s := range t.Spans {
			if s.Kind == repro.SpanCall && strings.Contains(s.Name, "BeginCapture") {
				begins[t] = s.Start
			}
			if begin, capturing := begins[t]; capturing && s.InvalidatedCapture {
				length = max(length, s.End-begin)
				break
			}
		}
	}
	for t, begin := range begins {
		if length > 0 {
			t.Focus = Interval{Start: begin, End: begin + length*3/2}
		}
	}
}

func (t *Trace) extent(counts func(*Span) bool) Interval {
	extent := Interval{Start: t.End}
	for _, s := range t.Spans {
		if counts(s) {
			extent = Interval{Start: min(extent.Start, s.Start), End: max(extent.End, s.End)}
		}
	}
	return extent
}

// View is the stretch of time that fits every trace's focus, counted from the start of that focus.
// Drawn in it, the traces line up and share a scale.
func View(traces []*Trace) Interval {
	length := time.Microsecond
	for _, t := range traces {
		length = max(length, t.Focus.Length())
	}
	return Interval{Start: -length / 30, End: length + length/30}
}
