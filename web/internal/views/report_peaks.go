package views

import (
	"slices"

	"gpurepro/repro"
)

// A judgedPeak is a figure by which a memory symptom judged the attempt that decided a case.
type judgedPeak struct {
	caseName string
	kind     repro.MemoryKind
	peak     repro.Peak
	measured bool
}

func judgedPeaks(r *repro.Record, result repro.Result) []judgedPeak {
	var peaks []judgedPeak
	for _, c := range result.Cases {
		attempt, _ := c.Deciding()
		step := r.Step(attempt.Step)
		if step == nil || step.Build {
			continue
		}
		for _, kind := range judgedKinds(r.Repro, c.Name) {
			peak, measured := step.End.Peaks[kind]
			peaks = append(peaks, judgedPeak{caseName: c.Name, kind: kind, peak: peak, measured: measured})
		}
	}
	return peaks
}

// judgedKinds lists the kinds of memory that a case's symptoms bound.
func judgedKinds(r *repro.Repro, caseName string) []repro.MemoryKind {
	var kinds []repro.MemoryKind
	declared, _ := r.Case(caseName)
	for _, s := range declared.Conditions() {
		if s.Memory != nil && !slices.Contains(kinds, s.Memory.Of) {
			kinds = append(kinds, s.Memory.Of)
		}
	}
	return kinds
}

// method says how far the figure can be relied on.
func (p judgedPeak) method() string {
	switch {
	case !p.measured:
		return "It could not be measured."
	case p.peak.Exact:
		return "The kernel’s high-water mark."
	case p.peak.Reliable():
		return "A lower bound, sampled for " + formatDuration(p.peak.Sampled) + "."
	default:
		return "A lower bound, sampled too briefly to make an attempt clean."
	}
}
