package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"gpurepro/internal/tidy"
	"gpurepro/repro"
)

// failureLines is how many lines of a failed build's output are shown.
const failureLines = 20

// progress tells the user of each step as it happens.
type progress struct {
	to      io.Writer
	verbose bool // also show what the commands print
}

// show prints an event, which must have been added to the record already.
func (p progress) show(record *repro.Record, e repro.Event) {
	step := record.Step(e.Step)
	switch {
	case e.Begin != nil && p.verbose:
		fmt.Fprintf(p.to, "%s\n$ %s\n", printable(step.Title()), printable(step.Command))
	case e.Begin != nil && step.Install && !step.Cached: // it may take minutes, so its lines are shown as they come
		fmt.Fprintln(p.to, printable(step.Title()))
	case e.Begin != nil:
		fmt.Fprintf(p.to, "%s … ", printable(step.Title()))
	case e.Output != nil && (p.verbose || step.Install):
		for line := range bytes.Lines(e.Output.Text) {
			text, ended := bytes.CutSuffix(line, []byte("\n"))
			io.WriteString(p.to, printable(string(text)))
			if ended {
				io.WriteString(p.to, "\n")
			}
		}
	case e.End != nil:
		fmt.Fprintf(p.to, "%s (%s)\n", step.Ending(), (step.Ended - step.Began).Round(time.Millisecond))
		if step.Build && !step.Install && !e.End.Succeeded() && !p.verbose && !failedAlikeBefore(record, step) {
			p.showFailure(step)
			p.showPasteFlaws(record.Repro.Sources())
		}
	case e.Finish != nil && len(record.Steps) > 0:
		fmt.Fprintln(p.to)
	}
}

// failedAlikeBefore keeps one error from being printed again for every attempt and suspect.
func failedAlikeBefore(record *repro.Record, step *repro.Step) bool {
	firstError := func(s *repro.Step) string {
		return cmp.Or(s.End.Complaint, s.End.LastLine, &repro.Match{}).Text
	}
	return slices.ContainsFunc(record.Steps[:step.Number-1], func(earlier *repro.Step) bool {
		return earlier.Build && !earlier.End.Succeeded() && firstError(earlier) == firstError(step)
	})
}

func (p progress) showFailure(step *repro.Step) {
	for line := range step.Lines() {
		if line.Number > failureLines {
			fmt.Fprintf(p.to, "  and %d more lines, which --verbose shows\n", step.End.Lines-failureLines)
			return
		}
		fmt.Fprintf(p.to, "  %.500s\n", printable(string(line.Text)))
	}
}

// showPasteFlaws names characters that pasting may have put into the code, since a compiler seldom does.
func (p progress) showPasteFlaws(sources repro.Files) {
	for _, name := range sources.Names() {
		if !repro.IsText(sources[name]) {
			continue
		}
		if _, found := tidy.Repair(sources[name]); len(found) > 0 {
			fmt.Fprintf(p.to, "  %s line %d has %s, as pasted code often does\n", name, found[0].Line, found[0].What)
		}
	}
}
