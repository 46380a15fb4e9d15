package compare

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"

	"gpurepro/repro"
	"gpurepro/web/internal/logview"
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
	buildA, runA, cluesA := deciding(a, pair.A)
	buildB, runB, cluesB := deciding(b, pair.B)
	var all []Diff
	if buildA != nil && buildB != nil {
		d := diff(excerpt(buildA, budget/4, nil), excerpt(buildB, budget/4, nil))
		d.Build = true
		// A cached build may have left no output to compare.
		if runA == nil || runB == nil || len(d.Lines) > 0 && !buildA.Cached && !buildB.Cached {
			all = append(all, d)
		}
	}
	if runA != nil && runB != nil {
		all = append(all, diff(excerpt(runA, budget, cluesA), excerpt(runB, budget, cluesB)))
	}
	return all
}

func deciding(record *repro.Record, result repro.CaseResult) (build, run *repro.Step, clues []int) {
	attempt, ok := result.Deciding()
	i := slices.IndexFunc(record.Trials, func(t repro.AttemptSteps) bool {
		return t.Case == result.Name && (t.Run == attempt.Step || t.Run == 0 && t.Build == attempt.Step)
	})
	if !ok || i < 0 {
		return nil, nil, nil
	}
	for _, clue := range attempt.Clues[:min(len(attempt.Clues), maxFigures)] {
		clues = append(clues, clue.Line)
	}
	return record.Step(record.Trials[i].Build), record.Step(record.Trials[i].Run), clues
}

type masked struct {
	step    int
	texts   []string
	partial bool
}

// excerpt masks a step's first and last lines and those around its clues, and adds how it ended.
func excerpt(step *repro.Step, budget int, clues []int) masked {
	m := masked{step: step.Number, partial: step.End.DroppedBytes > 0}
	for _, row := range logview.Excerpt(step, budget/2+1, clues) {
		m.partial = m.partial || row.Hidden > 0 || len(logview.Final(row.Text)) > comparedBytes
		m.texts = append(m.texts, mask(logview.Text(row.Text, comparedBytes)))
	}
	ending := step.Ending()
	if step.Cached {
		ending = "exited with status 0"
	}
	m.texts = append(m.texts, "("+ending+")")
	return m
}

func diff(a, b masked) Diff {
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
