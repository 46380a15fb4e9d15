package views

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/a-h/templ"

	"gpurepro/repro"
	"gpurepro/web/internal/logview"
)

const (
	liveSteps = 20 // the latest steps, which the page of an unfinished run shows

	// A report page shares these among its steps. It must stay small, or forums do not fetch it for a preview.
	excerptLines = 600
	excerptBytes = 64 << 10
)

func stepID(step int) string       { return "s" + strconv.Itoa(step) }
func lineID(step, line int) string { return stepID(step) + "-l" + strconv.Itoa(line) }

// An excerpt is the part of a step's output that a page shows.
type excerpt struct {
	step     *repro.Step
	rows     []logview.Row
	width    int           // bytes shown of each line
	outcome  repro.Outcome // of the attempt that the step decided, if it did
	deciding []int         // lines
	decisive bool          // the summary links to it
}

// excerpts gives, by step number, each attempt's outcome and deciding lines. They have no rows yet.
func (e evidence) excerpts() map[int]excerpt {
	all := map[int]excerpt{}
	note := func(t repro.Tally, linked, judged bool) {
		deciding, _ := t.Deciding()
		for _, a := range t.Attempts {
			x := all[a.Step]
			x.decisive = x.decisive || linked && a.Step == deciding.Step
			if judged {
				x.outcome = a.Outcome
			}
			for _, clue := range shownClues(a) {
				x.deciding = append(x.deciding, clue.Line)
			}
			all[a.Step] = x
		}
	}
	for _, c := range e.result.Cases {
		judged := e.summarise(c).AttemptsJudged
		note(c.Tally, true, judged)
		if c.Traced != nil {
			note(repro.Tally{Attempts: []repro.Attempt{*c.Traced}}, false, judged)
		}
	}
	for _, f := range e.result.Diagnosis {
		note(f.Tally, true, true)
	}
	return all
}

// logExcerpts picks the steps for the report page: those that decided something, the builds that
// they rest on, and one that broke off. While the run goes on, it picks the latest.
func (e evidence) logExcerpts() []excerpt {
	all, steps := e.excerpts(), e.Record.Steps
	var shown []excerpt
	builds := 0
	for i, step := range steps {
		x := all[step.Number]
		x.step = step
		caseBuild := step.Build && builds < len(e.result.Cases) && step.Suspect == "" && !step.Traced
		wanted := x.decisive || step.End == nil || caseBuild
		if !e.Run.State.Ended() {
			wanted = i >= len(steps)-liveSteps
		}
		if wanted {
			shown = append(shown, x)
		}
		if step.Build {
			builds++
		}
	}
	for i, x := range shown {
		shown[i].rows = logview.Excerpt(x.step, min(max(excerptLines/2/len(shown), 3), 20), x.deciding)
		shown[i].width = lineWidth(excerptBytes/len(shown), shown[i].rows)
	}
	return shown
}

// lineWidth is the most bytes that each row can show, for all to stay within the budget.
func lineWidth(budget int, rows []logview.Row) int {
	const least = 160 // bytes of each row, even if that is past the budget
	for width := logview.MaxLineBytes; width > least; width /= 2 {
		total := 0
		for _, row := range rows {
			total += min(len(row.Text), width)
		}
		if total <= budget {
			return width
		}
	}
	return least
}

// unfolded leaves a build that went well, and the many steps of a diagnosis, folded.
func (x excerpt) unfolded() bool {
	return x.step.End == nil || x.step.Suspect == "" && (!x.step.Build || !x.step.End.Succeeded())
}

func (x excerpt) lineClass(row logview.Row) string {
	class := "line"
	if row.Stderr {
		class += " stderr"
	}
	if slices.Contains(x.deciding, row.Number) {
		class += " deciding " + outcomeAppearance(x.outcome).tone
	}
	return class
}

// terminalText shows a line as a terminal would have left it.
func terminalText(line []byte, width int) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		segments, cut := logview.Style(logview.Final(line), width)
		if cut > 0 {
			segments = append(segments, logview.Segment{Text: fmt.Sprintf("… %s more", repro.Size(cut)), Class: "esc"})
		}
		for _, s := range segments {
			if err := writeSpan(w, s.Class, s.Text); err != nil {
				return err
			}
		}
		return nil
	})
}
