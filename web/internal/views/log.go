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
	alone    bool          // the page shows no other step
	marked   *logview.Hit  // the match that the reader came for, if any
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

// logExcerpts picks the steps for the report page. While the run goes on, those are the latest.
func (e evidence) logExcerpts() []excerpt {
	all := e.excerpts()
	steps := e.Record.Steps[max(len(e.Record.Steps)-liveSteps, 0):]
	if e.Run.State.Ended() {
		steps = e.tellingSteps(all)
	}
	var shown []excerpt
	for _, step := range steps {
		x := all[step.Number]
		x.step = step
		shown = append(shown, x)
	}
	for i, x := range shown {
		shown[i].rows = logview.Excerpt(x.step, min(max(excerptLines/2/len(shown), 3), 20), x.deciding)
		shown[i].width = lineWidth(excerptBytes/len(shown), shown[i].rows)
	}
	return shown
}

// tellingSteps are those that decided something, each case's first build and its warm-up, the step that gave its
// stacks, and one that broke off. Since cases take turns, the steps are sorted by case. Those of a diagnosis stay
// last, in their own order.
func (e evidence) tellingSteps(all map[int]excerpt) []*repro.Step {
	var steps []*repro.Step
	built := map[string]bool{}
	for _, step := range e.Record.Steps {
		firstBuild := step.Build && step.Counts() && !built[step.Case]
		if firstBuild || all[step.Number].decisive || step.WarmUp || step.Inspected && e.gaveStacks(step) ||
			step.End == nil {
			steps = append(steps, step)
		}
		built[step.Case] = built[step.Case] || firstBuild && !step.Install
	}
	rank := func(step *repro.Step) int {
		if step.Suspect != "" {
			return len(e.result.Cases)
		}
		return slices.IndexFunc(e.result.Cases, func(c repro.CaseResult) bool { return c.Name == step.Case })
	}
	slices.SortStableFunc(steps, func(a, b *repro.Step) int { return rank(a) - rank(b) })
	return steps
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

// unfolded leaves folded a build that went well, a warm-up, an inspection, and the many steps of a diagnosis.
func (x excerpt) unfolded() bool {
	s := x.step
	return x.alone || s.End == nil || s.Suspect == "" && !s.WarmUp && !s.Inspected && (!s.Build || !s.End.Succeeded())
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
