package views

import (
	"fmt"

	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

const (
	maxClues        = 6  // deciding lines shown for one attempt
	maxAttemptMarks = 50 // a case with more attempts shows only its count
)

func (e evidence) summarise(c repro.CaseResult) summary.Case {
	return summary.Of(e.Record, e.result, c)
}

// caseAppearance adds to a case's summary what only its own page shows: where the run stands, or broke off.
func (e evidence) caseAppearance(result repro.CaseResult) appearance {
	c := e.summarise(result)
	latest := e.Record.Step(len(e.Record.Steps))
	isLatest := latest != nil && latest.Case == c.Name
	switch {
	case isLatest && e.Run.State == repro.Running && e.Record.Unfinished(e.result, c.Name):
		return stateAppearances[repro.Running]
	case c.Status == summary.NotRun && !e.Run.State.Ended():
		return appearance{label: "Waiting", tone: "neutral", icon: clockIcon}
	case c.Status == summary.NotRun && isLatest:
		c.Status = summary.Unfinished
	}
	return summaryAppearance(c)
}

// shownClues leaves out a good exit status when a clean attempt has a line to show.
func shownClues(a repro.Attempt) []repro.Clue {
	clues := a.Clues[:min(len(a.Clues), maxClues)]
	if n := len(clues); a.Outcome == repro.Clean && n > 1 && clues[n-1].Line == 0 {
		return clues[:n-1]
	}
	return clues
}

// A hint is what the trace or /proc adds to a case's outcome.
type hint struct{ part, title, text string }

func (e evidence) hints(c repro.CaseResult) []hint {
	var hints []hint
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
