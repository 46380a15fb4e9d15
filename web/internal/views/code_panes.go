package views

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"gpurepro/internal/listing"
	"gpurepro/repro"
	"gpurepro/web/internal/source"
)

const (
	// shownInstructions bounds a page. The text has them all.
	shownInstructions = 4000
	// sourceContext is how many lines of source are shown around one that has code.
	sourceContext = 4
	// tieColours is how many classes of code.css tell neighbouring lines apart.
	tieColours = 6
)

// codePanes are a kernel's code and the source that it came from.
type codePanes struct {
	code    []codeRow
	omitted int // rows of code
	sources []sourceExcerpt
}

// A tie joins a line of source to its instructions. The zero value joins nothing.
type tie struct{ id, class string }

type codeRow struct {
	listing.Change
	tie
	first bool // of its tie, so that the source links here
}

type sourceExcerpt struct {
	name string
	rows []sourceRow
}

// A sourceRow with no number stands for lines that are left out.
type sourceRow struct {
	number int
	text   source.Line
	tie
}

func (p CodePage) panes(pair listing.Pair) codePanes {
	var changes []listing.Change
	if a, b := pair.In(p.Form); p.B != nil {
		changes = listing.Diff(a, b)
	} else {
		for _, line := range a {
			changes = append(changes, listing.Change{A: true, B: true, Line: line})
		}
	}
	panes := codePanes{omitted: max(len(changes)-shownInstructions, 0)}
	changes = changes[:len(changes)-panes.omitted]

	// The source is A's. A line of B is tied to it only if B has the same file.
	files, sameInB := p.A.Files, map[string]bool{}
	for name, content := range files {
		sameInB[name] = p.B != nil && bytes.Equal(content, p.B.Files[name])
	}
	tied := map[string][]int{}
	for _, change := range changes {
		if change.A || sameInB[change.File] {
			tied[change.File] = append(tied[change.File], change.Line.Line)
		}
	}
	ties := map[listing.Place]tie{}
	deadline := time.Now().Add(highlightTime)
	for _, name := range slices.Sorted(maps.Keys(tied)) {
		if content, own := files[name]; own && repro.IsText(content) {
			lines := source.Highlight(name, string(content), deadline)
			panes.sources = append(panes.sources, excerptOf(name, lines, tied[name], ties))
		}
	}
	seen := map[tie]bool{}
	for _, change := range changes {
		row := codeRow{Change: change}
		if change.A || sameInB[change.File] {
			row.tie = ties[change.Place]
		}
		row.first, seen[row.tie] = row.id != "" && !seen[row.tie], true
		panes.code = append(panes.code, row)
	}
	return panes
}

// excerptOf takes the lines that are near the tied ones, and adds their ties.
func excerptOf(name string, lines []source.Line, tied []int, ties map[listing.Place]tie) sourceExcerpt {
	tied = slices.Compact(slices.Sorted(slices.Values(tied)))
	excerpt, next := sourceExcerpt{name: name}, 1
	for _, number := range tied {
		if number >= 1 && number <= len(lines) {
			id, class := fmt.Sprint(len(ties)+1), fmt.Sprint("tie", len(ties)%tieColours)
			ties[listing.Place{File: name, Line: number}] = tie{id: id, class: class}
		}
	}
	for _, number := range tied {
		if number < 1 || number > len(lines) {
			continue
		}
		if number-sourceContext > next {
			excerpt.rows, next = append(excerpt.rows, sourceRow{}), number-sourceContext
		}
		for ; next <= min(number+sourceContext, len(lines)); next++ {
			row := sourceRow{number: next, text: lines[next-1], tie: ties[listing.Place{File: name, Line: next}]}
			excerpt.rows = append(excerpt.rows, row)
		}
	}
	return excerpt
}

// side is the letter of the only listing that has the row, or else nothing.
func (r codeRow) side() string {
	switch {
	case r.A == r.B:
		return ""
	case r.A:
		return "A"
	}
	return "B"
}
