package picker

import (
	"math"
	"strings"
	"time"

	"gpurepro/repro"
)

// leastStopAfter lets a program's memory be sampled for long enough to be judged.
const leastStopAfter = 2 * time.Second

// A Peak is the most of one kind of memory that a process had.
type Peak struct {
	Kind    repro.MemoryKind
	Bug     repro.Size // in the bug cases
	Control repro.Size // in the controls, or 0 with none
}

// BoundField names the form's field for this peak's bound.
func (p Peak) BoundField() string { return "above-" + string(p.Kind) }

// bound is a round size that leaves room for the next run to differ: midway to a lower control on a
// scale of ratios, or else a power of two well below the peak.
func (p Peak) bound() string {
	size := math.Exp2(math.Floor(math.Log2(max(0.75*float64(p.Bug), 1))))
	if p.Control > 0 && p.Control < p.Bug && size < 1.25*float64(p.Control) {
		size = math.Sqrt(float64(p.Bug) * float64(p.Control))
	}
	return strings.NewReplacer(".0 ", "", " ", "").Replace(repro.Size(size).String())
}

func peaks(r *repro.Record, steps []*repro.Step) (all []Peak) {
	controls := runsWhere(r, func(s *repro.Step) bool {
		c, _ := r.Repro.Case(s.Case)
		return c.Role == repro.Control && s.Counts()
	})
	for _, kind := range []repro.MemoryKind{repro.AddressSpace, repro.ResidentMemory, repro.GPUMemory} {
		if peak := highest(steps, kind); peak > 0 {
			all = append(all, Peak{Kind: kind, Bug: peak, Control: highest(controls, kind)})
		}
	}
	return all
}

// highest reads snapshots too, since an older agent reports no peaks.
func highest(steps []*repro.Step, kind repro.MemoryKind) (peak repro.Size) {
	for _, step := range steps {
		if step.Build || step.End == nil {
			continue
		}
		peak = max(peak, step.End.Peaks[kind].Bytes)
		for _, s := range step.Snapshots {
			peak = max(peak, sampled(s, kind))
		}
	}
	return peak
}

func sampled(s repro.Snapshot, kind repro.MemoryKind) repro.Size {
	switch kind {
	case repro.AddressSpace:
		return s.VmPeak
	case repro.ResidentMemory:
		return s.VmHWM
	default:
		return s.GPUMemory
	}
}

// stopAfter is twice the time that any attempt took to end, or else to fall quiet.
func stopAfter(r *repro.Record) time.Duration {
	var busy time.Duration
	for _, step := range runsWhere(r, func(s *repro.Step) bool { return s.Counts() && s.End != nil }) {
		done := step.Ended
		if step.End.Hung {
			done = lastActive(step)
		}
		busy = max(busy, done-step.Began)
	}
	rounded := (2*busy + time.Second).Truncate(time.Second)
	return min(max(rounded, leastStopAfter), r.Repro.Timeout*9/10)
}

// lastActive is when a step last printed, or last grew by more than a tenth.
func lastActive(step *repro.Step) (at time.Duration) {
	peaks := map[repro.MemoryKind]repro.Size{repro.AddressSpace: 0, repro.ResidentMemory: 0, repro.GPUMemory: 0}
	for _, s := range step.Snapshots {
		for kind, peak := range peaks {
			if size := sampled(s, kind); size > peak+peak/10 {
				peaks[kind], at = size, s.Time
			}
		}
	}
	for line := range step.Lines() {
		at = max(at, line.Time)
	}
	return at
}
