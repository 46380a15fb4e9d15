package timeline

import (
	"time"

	"gpurepro/repro"
)

// Overlap says how far a trace's kernels ran side by side.
type Overlap struct {
	Kernels  int
	Lanes    int           // streams or queues that ran kernels, in the process with the most
	Busy     time.Duration // at least one kernel ran
	Together time.Duration // at least two did
}

// Overlap measures the trace's kernels.
func (t *Trace) Overlap() Overlap {
	var o Overlap
	var busyUntil, togetherUntil time.Duration
	seen, lanes := map[processKey]bool{}, map[int]int{}
	for _, k := range t.Spans {
		if k.Kind != repro.SpanKernel {
			continue
		}
		shared := min(k.End, busyUntil)
		o.Together += max(shared-max(k.Start, togetherUntil), 0)
		o.Busy += max(k.End-max(k.Start, busyUntil), 0)
		busyUntil, togetherUntil = max(busyUntil, k.End), max(togetherUntil, shared)
		o.Kernels++
		lane := processKey{process: k.Process, name: k.Lane}
		if !seen[lane] {
			seen[lane] = true
			lanes[k.Process]++
			o.Lanes = max(o.Lanes, lanes[k.Process])
		}
	}
	return o
}
