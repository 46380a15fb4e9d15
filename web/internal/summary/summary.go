// Package summary sums up a case of a run for pages, cards, posts and comparisons.
package summary

import (
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/details"
	"gpurepro/repro"
)

// MaxClues is how many deciding lines are shown for one attempt. It has room for last errors and the ending.
const MaxClues = 6

// A Status is what a reader is told that a case came to.
type Status string

// The statuses, as a page words them.
const (
	NotRun     Status = "Not run"
	Unfinished Status = "Unfinished" // clean so far, with attempts left
	NotJudged  Status = "Not judged"
	Symptom    Status = "Symptom"
	Clean      Status = "Clean"
	Failed     Status = "Failed"
	Works      Status = "Works"   // a workaround that was clean in a run that showed the bug
	NoHelp     Status = "No help" // a workaround that showed the symptom every time
)

// A Case is a case's result, with what may be said of it.
type Case struct {
	repro.CaseResult
	Status Status
	// Judged means that Outcome may be shown, also as a colour.
	Judged bool
	// AttemptsJudged means that each attempt's outcome may be shown, even if the case has attempts left.
	AttemptsJudged bool
	// AwaitsReference means that the case is compared with another that has attempts left.
	AwaitsReference bool
	// Doubtful means that a bug case was clean in a run with a warning, and so must not look like good news.
	Doubtful bool
}

// Of sums up one of a run's cases. It needs only the record's Repro.
func Of(r *repro.Record, run repro.Result, result repro.CaseResult) Case {
	declared, _ := r.Repro.Case(result.Name)
	unfinished := func(name string) bool { return r.Unfinished(run, name) }
	c := Case{
		CaseResult:      result,
		Judged:          r.Judged(run, result.Name),
		AwaitsReference: slices.ContainsFunc(declared.References(), unfinished),
	}
	c.Doubtful = Doubtful(run) && c.Role == repro.Bug && c.Outcome == repro.Clean
	asIfFinished := repro.Result{State: repro.Finished, Cases: run.Cases}
	c.AttemptsJudged = !c.AwaitsReference && r.Judged(asIfFinished, c.Name)
	switch {
	case c.Outcome == repro.Clean && unfinished(c.Name):
		c.Status = Unfinished
	case c.Outcome != "" && !c.Judged:
		c.Status = NotJudged
	case c.Works:
		c.Status = Works
	case c.Role == repro.Workaround && c.Shown > 0 && c.Shown == len(c.Attempts):
		c.Status = NoHelp
	default:
		c.Status = StatusOf(c.Outcome)
	}
	return c
}

// Final is Of for cards, posts and bundles. Those are read away from the run's page, so they judge
// no case of a run that did not finish, which may have had more to show.
func Final(r *repro.Record, run repro.Result, result repro.CaseResult) Case {
	c := Of(r, run, result)
	if run.State != repro.Finished && c.Status != NotRun {
		c.Status, c.Judged = NotJudged, false
	}
	return c
}

// StatusOf words an outcome by itself, as for one attempt.
func StatusOf(outcome repro.Outcome) Status {
	switch outcome {
	case repro.Symptomatic:
		return Symptom
	case repro.Clean:
		return Clean
	case repro.Failed:
		return Failed
	default:
		return NotRun
	}
}

// Count says how many attempts showed the symptom, as in "6 of 20".
func (c Case) Count() string { return fmt.Sprintf("%d of %d", c.Shown, len(c.Attempts)) }

// NeedsCount reports whether the count adds to the status: there were several attempts, and some showed the symptom.
func (c Case) NeedsCount() bool { return c.Shown > 0 && len(c.Attempts) > 1 }

// Phrase gives the status and the count as plain text, as in "works" or "symptom in 6 of 20".
func (c Case) Phrase() string {
	phrase := strings.ToLower(string(c.Status))
	if c.Status == Symptom && c.NeedsCount() {
		phrase += " in " + c.Count()
	}
	return phrase
}

// Details gives the case's endings and ratios. There are none while a missing reference leaves attempts unjudged.
func (c Case) Details() []repro.Field {
	if c.AwaitsReference {
		return nil
	}
	return details.Of(c.CaseResult)
}

// ErrorLines are the lines that the deciding attempt quotes, if it ended badly. They are for summaries that have no
// room for every deciding line.
func (c Case) ErrorLines() []string {
	attempt, _ := c.Deciding()
	clues := attempt.Clues[:min(len(attempt.Clues), MaxClues)]
	// An attempt that its ending decided has a remark on that, which stands on no line.
	byEnding := slices.ContainsFunc(clues, func(clue repro.Clue) bool { return clue.Line == 0 })
	if !c.Judged || c.Outcome == repro.Clean || !byEnding {
		return nil
	}
	var lines []string
	for _, clue := range clues {
		if clue.Line > 0 {
			lines = append(lines, clue.Text)
		}
	}
	return lines
}

// Doubtful reports whether a run that did not show the bug has a warning, and so must not look like good news.
func Doubtful(run repro.Result) bool {
	return run.Verdict == repro.NotReproduced && len(run.Warnings) > 0
}
