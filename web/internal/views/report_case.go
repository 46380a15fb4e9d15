package views

import (
	"fmt"
	"slices"

	"gpurepro/repro"
	"gpurepro/web/internal/source"
)

const (
	maxClues        = 6  // deciding lines shown for one attempt
	maxAttemptMarks = 50 // a case with more attempts shows only its count
)

// caseAppearance claims no more for a case than its attempts so far can show.
func (e evidence) caseAppearance(c repro.CaseResult) appearance {
	latest := e.Record.Step(len(e.Record.Steps))
	switch unfinished := e.unfinished(c.Name); {
	case unfinished && e.Run.State == repro.Running && latest != nil && latest.Case == c.Name:
		return stateAppearances[repro.Running]
	case c.Outcome == "" && !e.Run.State.Ended():
		return appearance{label: "Waiting", tone: "neutral", icon: clockIcon}
	case c.Outcome == "" && latest != nil && latest.Case == c.Name, unfinished && c.Outcome == repro.Clean:
		return appearance{label: "Unfinished", tone: "neutral", icon: barredIcon}
	case c.Outcome != "" && !e.judged(c):
		return unjudgedAppearance
	default:
		return roleAppearance(c)
	}
}

// judged is false where an outcome would mislead: there is nothing yet to compare with, or a bug
// case is clean only because no symptom is declared.
func (e evidence) judged(c repro.CaseResult) bool {
	return !e.lacksReference(c) && !source.Vacuous(e.Record.Repro, c)
}

// unfinished reports whether a case has attempts left, in a run that goes on or broke off.
func (e evidence) unfinished(name string) bool {
	declared, _ := e.Record.Repro.Case(name)
	return e.Run.State != repro.Finished &&
		slices.ContainsFunc(e.result.Cases, func(c repro.CaseResult) bool { return c.Name == name && len(c.Attempts) < declared.Repeat })
}

// lacksReference reports whether a case is compared with another that has yet to run in full.
func (e evidence) lacksReference(c repro.CaseResult) bool {
	declared, _ := e.Record.Repro.Case(c.Name)
	lacking := func(name string) bool { return name != c.Name && e.unfinished(name) }
	return slices.ContainsFunc(declared.Symptoms, func(s repro.Symptom) bool {
		return s.Differs != nil && lacking(s.Differs.From) || slices.ContainsFunc(s.Metrics, func(m repro.Metric) bool { return lacking(m.RelativeTo) })
	})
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
