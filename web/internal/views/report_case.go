package views

import (
	"cmp"
	"fmt"
	"slices"

	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

// maxAttemptMarks bounds the marks on a card. A case with more attempts shows only its count.
const maxAttemptMarks = 50

func (e evidence) summarise(c repro.CaseResult) summary.Case {
	return summary.Of(e.Record, e.result, c)
}

// caseAppearance adds to a case's summary what only its own page shows: where the run stands, or broke off.
func (e evidence) caseAppearance(result repro.CaseResult) appearance {
	c := e.summarise(result)
	// Cases take turns, so all that have begun are under way, whichever has the latest step.
	begun := slices.ContainsFunc(e.Record.Steps, func(s *repro.Step) bool { return s.Case == c.Name && !s.Install })
	switch {
	case e.Run.State == repro.Running && e.installing() != nil && e.installing().Case == c.Name:
		return appearance{label: "Installing", tone: "busy", icon: spinnerIcon}
	case begun && e.Run.State == repro.Running && e.hasAttemptsLeft(result):
		return stateAppearances[repro.Running]
	case c.Status == summary.NotRun && !e.Run.State.Ended():
		return appearance{label: "Waiting", tone: "neutral", icon: clockIcon}
	case c.Status == summary.NotRun && begun:
		c.Status = summary.Unfinished
	}
	return summaryAppearance(c)
}

// hasAttemptsLeft is false after a failed build that the case's attempts share, since none is then made.
func (e evidence) hasAttemptsLeft(c repro.CaseResult) bool {
	declared, _ := e.Record.Repro.Case(c.Name)
	attempt, _ := c.Deciding()
	step := e.Record.Step(attempt.Step)
	return e.Record.Unfinished(e.result, c.Name) && (step == nil || !step.Build || declared.JudgesBuild())
}

// shownClues leaves out exit status 0 when a clean attempt has a line to show.
func shownClues(a repro.Attempt) []repro.Clue {
	clues := a.Clues[:min(len(a.Clues), summary.MaxClues)]
	lineAndEnding := len(clues) == 2 && clues[0].Remark == "" && clues[1].Line == 0
	if a.Outcome == repro.Clean && lineAndEnding && cmp.Or(a.Ending, "exit 0") == "exit 0" {
		return clues[:1]
	}
	return clues
}

// A hint is what a stack, the trace or /proc adds to a case's outcome.
type hint struct{ part, title, text string }

func (e evidence) hints(c repro.CaseResult) []hint {
	var hints []hint
	for i, broken := range e.stacks {
		if i > 0 && broken.Name == c.Name { // The first is shown below the cards.
			hints = append(hints, hint{part: "stacks", title: "Stack", text: safeText(broken.Sentence())})
		}
	}
	for _, m := range e.memory {
		if m.Name == c.Name && m.decisive && m.keyPoint() != "" {
			hints = append(hints, hint{part: "memory", title: m.topic(), text: m.keyPoint()})
		}
	}
	for _, t := range e.timeline.traces {
		if t.result.Name == c.Name && c.Outcome == repro.Symptomatic && !c.TracedDiffers && t.keyPoint != "" {
			hints = append(hints, hint{part: "timeline", title: "Timeline", text: t.keyPoint})
		}
	}
	return hints
}

// caseColumns fills the rows of cards evenly.
func caseColumns(n int) string {
	if n == 4 {
		return "by-4"
	}
	return fmt.Sprint("by-", min(n, 3))
}
