package memory

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"gpurepro/repro"
)

// A Series is one figure over time.
type Series struct {
	Name    string
	Highest string // of the samples, as text
	// Line is an SVG path in a box 1000 wide and 100 high, whose top is the highest sample. Area is
	// that path closed along the bottom.
	Line, Area string
	Samples    string // "x=value;…" with x as in Line, for reading under the pointer
}

// Chart draws the process's figures over a step of the given length. It leaves out one that was always 0.
func (p *Process) Chart(length time.Duration) []Series {
	var chart []Series
	add := func(name string, format func(int64) string, read func(repro.Snapshot) int64) {
		var highest int64
		for _, s := range p.Snapshots {
			highest = max(highest, read(s))
		}
		if highest <= 0 {
			return
		}
		share := func(s repro.Snapshot) float64 { return float64(max(read(s), 0)) / float64(highest) }
		line, from := p.linePath(length, share)
		chart = append(chart, Series{
			Name:    name,
			Highest: format(highest),
			Line:    line,
			Area:    fmt.Sprintf("%sV100H%dz", line, from),
			Samples: p.samples(length, func(s repro.Snapshot) string { return format(read(s)) }),
		})
	}
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	size := func(n int64) string { return repro.Size(n).String() }
	add("Address space", size, func(s repro.Snapshot) int64 { return int64(s.VmSize) })
	add("Resident", size, func(s repro.Snapshot) int64 { return int64(s.VmRSS) })
	add("GPU memory", size, func(s repro.Snapshot) int64 { return int64(s.GPUMemory) })
	add("Threads", count, func(s repro.Snapshot) int64 { return int64(s.Threads) })
	return chart
}

// columnWidth is a chart's resolution, out of its width of 1000. It bounds the length of a path.
const columnWidth = 4

// columnOf is the x at which a snapshot's column begins.
func columnOf(s repro.Snapshot, length time.Duration) int {
	return int(min(float64(s.Time)/float64(max(length, 1)), 1)*(1000/columnWidth-1)) * columnWidth
}

// samples lists each change, and ends with an empty value where the process was last seen.
func (p *Process) samples(length time.Duration, format func(repro.Snapshot) string) string {
	var list strings.Builder
	previous, x := "", 0
	for i, s := range p.Snapshots {
		x = columnOf(s, length)
		if i+1 < len(p.Snapshots) && columnOf(p.Snapshots[i+1], length) == x {
			continue
		}
		if value := format(s); value != previous {
			fmt.Fprintf(&list, "%d=%s;", x, value)
			previous = value
		}
	}
	return fmt.Sprintf("%s%d=", list.String(), x+columnWidth)
}

// linePath draws a line that stays level from each sample to the next. Of the samples in one column it draws the
// highest, and then the last. It also returns the x at which the line begins.
func (p *Process) linePath(length time.Duration, share func(repro.Snapshot) float64) (path string, from int) {
	x := func(s repro.Snapshot) int { return columnOf(s, length) }
	y := func(s repro.Snapshot) int { return 100 - int(share(s)*100) }
	var d strings.Builder
	from, at := x(p.Snapshots[0]), y(p.Snapshots[0])
	fmt.Fprintf(&d, "M%d %d", from, at)
	top := 100
	for i, s := range p.Snapshots {
		top = min(top, y(s))
		if i+1 < len(p.Snapshots) && x(p.Snapshots[i+1]) == x(s) {
			continue
		}
		for _, to := range []int{top, y(s)} {
			if to != at {
				fmt.Fprintf(&d, "H%dV%d", x(s), to)
			}
			at = to
		}
		top = 100
	}
	fmt.Fprintf(&d, "H%d", x(p.Snapshots[len(p.Snapshots)-1])+columnWidth)
	return d.String(), from
}
