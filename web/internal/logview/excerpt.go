package logview

import (
	"slices"

	"gpurepro/repro"
)

// contextLines is how many lines are shown on either side of one that matters.
const contextLines = 3

// A Row is a line to show.
type Row struct {
	repro.Line
	Hidden     int // how many stored lines just before it were left out
	HiddenFrom int // the number of the first of those
}

// Excerpt returns a step's first edge lines, its last edge lines, and those around the line numbers in keep.
func Excerpt(step *repro.Step, edge int, keep []int) []Row {
	type indexed struct {
		line  repro.Line
		index int
		next  int // the number of the stored line after it, once that is known
	}
	var chosen []indexed
	tail := make([]indexed, edge)
	count := 0
	for line := range step.Lines() {
		if n := len(chosen); n > 0 && chosen[n-1].next == 0 {
			chosen[n-1].next = line.Number
		}
		tail[count%edge] = indexed{line: line, index: count}
		near := func(n int) bool { return n >= line.Number-contextLines && n <= line.Number+contextLines }
		if count < edge || slices.ContainsFunc(keep, near) {
			chosen = append(chosen, tail[count%edge])
		}
		count++
	}
	chosen = slices.DeleteFunc(chosen, func(c indexed) bool { return c.index >= max(edge, count-edge) })
	for i := max(edge, count-edge); i < count; i++ {
		chosen = append(chosen, tail[i%edge])
	}
	rows := make([]Row, len(chosen))
	for i, c := range chosen {
		rows[i].Line = c.line
		if i > 0 && c.index > chosen[i-1].index+1 {
			rows[i].Hidden, rows[i].HiddenFrom = c.index-chosen[i-1].index-1, chosen[i-1].next
		}
	}
	return rows
}
