package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// These bound what a page draws of one trace. The Chrome trace has everything.
const (
	maxLanes = 24 // the busiest are kept
	maxRows  = 6  // of overlapping spans in one lane
)

// A Lane is a host thread, a stream or a queue.
type Lane struct {
	Process int
	Name    string
	Rows    [][]*Span // no span overlaps another in its row
	spans   []*Span
}

func (l *Lane) onHost() bool { return strings.HasPrefix(l.Name, "thread") }

// A processKey identifies a lane or a kernel, whose name is unique only within its process.
type processKey struct {
	process int
	name    string
}

// group sorts spans into lanes: by process, the host's first, and then by number.
func (t *Trace) group() []*Lane {
	var lanes []*Lane
	known := map[processKey]*Lane{}
	for _, s := range t.Spans {
		key := processKey{process: s.Process, name: s.Lane}
		lane := known[key]
		if lane == nil {
			lane = &Lane{Process: s.Process, Name: s.Lane}
			known[key] = lane
			lanes = append(lanes, lane)
		}
		lane.spans = append(lane.spans, s)
	}
	slices.SortFunc(lanes, func(a, b *Lane) int {
		if a.Process == b.Process && a.onHost() != b.onHost() {
			if a.onHost() {
				return -1
			}
			return 1
		}
		byNumber := cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
		return cmp.Or(cmp.Compare(a.Process, b.Process), byNumber)
	})
	return lanes
}

// Lanes lays the trace out for drawing, and counts the spans that found no room.
func (t *Trace) Lanes() (lanes []*Lane, undrawn int) {
	lanes = t.group()
	if len(lanes) > maxLanes {
		kept := busiest(lanes)
		lanes = slices.DeleteFunc(lanes, func(l *Lane) bool { return !slices.Contains(kept, l) })
	}
	undrawn = len(t.Spans)
	for _, lane := range lanes {
		undrawn -= lane.stack()
	}
	return lanes, undrawn
}

func busiest(lanes []*Lane) []*Lane {
	lanes = slices.Clone(lanes)
	slices.SortStableFunc(lanes, func(a, b *Lane) int { return cmp.Compare(len(b.spans), len(a.spans)) })
	return lanes[:maxLanes]
}

// stack puts each span in the highest row that is free, and so below any that contains it.
func (l *Lane) stack() (placed int) {
	var ends []time.Duration
	for _, s := range l.spans {
		row := slices.IndexFunc(ends, func(end time.Duration) bool { return end <= s.Start })
		if row < 0 {
			row = len(ends)
			if row == maxRows {
				continue
			}
			ends, l.Rows = append(ends, 0), append(l.Rows, nil)
		}
		ends[row], l.Rows[row] = s.End, append(l.Rows[row], s)
		placed++
	}
	return placed
}
