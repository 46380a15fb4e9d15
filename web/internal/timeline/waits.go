package timeline

import (
	"cmp"
	"slices"
	"time"

	"gpurepro/repro"
)

// maxWaits bounds how many waits are explained, since each costs a pass over the trace.
const maxWaits = 64

// A Wait is a kernel that began only after all earlier ones had ended, with what came in between.
// That is an observation, and not always the cause.
type Wait struct {
	Before, Kernel *Span
	// Interval is when Kernel might have begun: while Before ran, if that was in another lane, and
	// while the device ran no kernel.
	Interval
	Count int // of waits of this kernel with the same activity

	// Activity is what the host did instead of launching Kernel, and ActivityTime is for how long.
	Activity     *Span
	ActivityTime time.Duration
	// LoadedAtLaunch means that Kernel was launched in good time, and Activity is the driver loading it then.
	LoadedAtLaunch bool
	// OverlappedLater means that later launches of such a kernel and of Before did run side by side.
	OverlappedLater bool

	launch *Span // nil if that is not known, as in a graph
}

// Waits returns the longest waits that can be accounted for, in order and with repeats counted.
// It leaves out those under a hundredth of the focus.
func (t *Trace) Waits() []Wait {
	waits, overlapped := t.allWaits()
	slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(b.Length(), a.Length()) })
	waits = waits[:min(len(waits), maxWaits)]
	slices.SortFunc(waits, func(a, b Wait) int { return cmp.Compare(a.End, b.End) })
	var distinct []Wait
	for _, w := range waits {
		w.explain(t.Spans)
		if w.Activity == nil {
			continue
		}
		w.OverlappedLater = w.LoadedAtLaunch && overlapped[pairOf(w.Kernel, w.Before)] > w.Kernel.Start
		same := func(d Wait) bool { return d.Kernel.Name == w.Kernel.Name && d.Activity.Name == w.Activity.Name }
		if i := slices.IndexFunc(distinct, same); i >= 0 {
			distinct[i].Count++
		} else {
			distinct = append(distinct, w)
		}
	}
	return distinct
}

func pairOf(a, b *Span) [2]string { return [2]string{min(a.Name, b.Name), max(a.Name, b.Name)} }

// allWaits lists the waits, not yet explained. It also says when each pair of kernels last began to overlap.
func (t *Trace) allWaits() (waits []Wait, overlapped map[[2]string]time.Duration) {
	launches := map[processKey][]*Span{} // a launch has its kernel's name as its detail
	overlapped = map[[2]string]time.Duration{}
	var before *Span
	for _, s := range t.Spans {
		if s.Kind == repro.SpanCall && s.Detail != "" && s.Error == "" {
			kernel := processKey{process: s.Process, name: s.Detail}
			launches[kernel] = append(launches[kernel], s)
		}
		if s.Kind != repro.SpanKernel {
			continue
		}
		w := Wait{Before: before, Kernel: s, Count: 1}
		kernel := processKey{process: s.Process, name: s.Name}
		if pending := launches[kernel]; len(pending) > 0 {
			w.launch, launches[kernel] = pending[0], pending[1:]
		}
		switch {
		case before == nil:
		case s.Start < before.End:
			overlapped[pairOf(s, before)] = s.Start
		case s.Process != before.Process:
		case s.Lane != before.Lane:
			w.Interval = Interval{Start: before.Start, End: s.Start}
		default:
			w.Interval = Interval{Start: before.End, End: s.Start}
		}
		if w.Length() > t.Focus.Length()/100 {
			waits = append(waits, w)
		}
		if before == nil || s.End > before.End {
			before = s
		}
	}
	return waits, overlapped
}

// explain sets Activity, if the host or the driver did something that accounts for the wait.
func (w *Wait) explain(spans []*Span) {
	// What the host does after a launch cannot have delayed it.
	beforeLaunch := Interval{Start: w.Before.End, End: w.End}
	if w.launch != nil {
		beforeLaunch = Interval{Start: w.Start, End: min(w.launch.End, w.End)}
	}
	var load, driver, call *Span
	longer := func(best, s *Span) *Span {
		overlap := beforeLaunch.overlap(s)
		if overlap >= w.Length()/2 && (best == nil || overlap > beforeLaunch.overlap(best)) {
			return s
		}
		return best
	}
	for _, s := range spans {
		if s.Start >= w.End {
			break
		}
		switch {
		case s.Process != w.Kernel.Process:
		case s.Kind == repro.SpanDriver:
			driver = longer(driver, s)
			if w.launch != nil && s.Lane == w.launch.Lane && s.Start >= w.launch.Start && s.End <= w.launch.End {
				load = s
			}
		case s.Kind == repro.SpanCall:
			call = longer(call, s)
		}
	}
	w.Activity = cmp.Or(driver, call)
	if w.Activity != nil {
		w.ActivityTime = beforeLaunch.overlap(w.Activity)
	} else if load != nil && w.Kernel.Lane != w.Before.Lane && w.launch.End < w.Before.End {
		w.LoadedAtLaunch, w.Start = true, w.launch.Start
		w.Activity, w.ActivityTime = load, load.End-load.Start
	}
}
