package compare

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"

	"gpurepro/repro"
)

const (
	comparedLines = 4000 // lines read from each run, shared among its cases, which bounds the diff's work
	comparedBytes = 400  // bytes compared of each line
	shownLines    = 300  // lines shown of each diff
	contextLines  = 2    // equal lines shown on either side of a change
)

// A Diff compares the output of one step in each run.
type Diff struct {
	Build   bool
	A, B    int    // the steps
	Lines   []Line // none if all that was compared is equal
	Omitted int    // how many more lines the diff has
	Partial bool   // some output was not compared
}

// A Line is in A, in B or in both. In neither, it stands for equal lines that are left out.
type Line struct {
	A, B bool
	Text string
}

// diffs compares the case's deciding attempts, and their builds where those differ.
func diffs(a, b *repro.Record, pair Case, budget int) []Diff {
	inA, inB := deciding(a, pair.A), deciding(b, pair.B)
	// A deciding line stays as it was printed, and so does a line of either run that would be masked to the same.
	unmasked := map[string]bool{}
	for _, clue := range slices.Concat(inA.clues, inB.clues) {
		unmasked[mask(clueText(clue))] = true
	}
	var all []Diff
	if inA.build != nil && inB.build != nil {
		d := diff(inA.excerpt(inA.build, budget/4, unmasked), inB.excerpt(inB.build, budget/4, unmasked))
		d.Build = true
		// A cached build may have left no output to compare.
		if inA.run == nil || inB.run == nil || len(d.Lines) > 0 && !inA.build.Cached && !inB.build.Cached {
			all = append(all, d)
		}
	}
	if inA.run != nil && inB.run != nil {
		all = append(all, diff(inA.excerpt(inA.run, budget, unmasked), inB.excerpt(inB.run, budget, unmasked)))
	}
	return all
}

func diff(a, b excerpt) Diff {
	d := Diff{A: a.step, B: b.step, Partial: a.partial || b.partial}
	changes := lcs.DiffLines(a.texts, b.texts)
	if len(changes) == 0 {
		return d
	}
	i, j := 0, 0
	equalUpTo := func(end int) {
		afterChange, beforeChange := len(d.Lines) > 0, end < len(a.texts)
		for from, folded := i, false; i < end; i, j = i+1, j+1 {
			if afterChange && i < from+contextLines || beforeChange && i >= end-contextLines {
				d.Lines = append(d.Lines, Line{A: true, B: true, Text: a.texts[i]})
			} else if !folded {
				d.Lines, folded = append(d.Lines, Line{}), true
			}
		}
	}
	for _, change := range changes {
		equalUpTo(change.Start)
		for ; i < change.End; i++ {
			d.Lines = append(d.Lines, Line{A: true, Text: a.texts[i]})
		}
		for ; j < change.ReplEnd; j++ {
			d.Lines = append(d.Lines, Line{B: true, Text: b.texts[j]})
		}
	}
	equalUpTo(len(a.texts))
	if len(d.Lines) > shownLines {
		d.Lines, d.Omitted = d.Lines[:shownLines], len(d.Lines)-shownLines
	}
	return d
}
