package repro

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gpurepro/internal/words"
)

const (
	maxWarnings    = 6   // More would bury the verdict.
	maxQuotedBytes = 200 // of an agent's text inside one of our sentences
	maxHiddenPaths = 3
)

// certainty says how far a verdict can be relied on. It follows the verdict's reason.
func certainty(verdict Verdict, cases []CaseResult) string {
	if verdict.ShowedBug() && !slices.ContainsFunc(cases, func(c CaseResult) bool { return c.Role == Control }) {
		return " There is no control, so the symptom may have another cause."
	}
	fewest := math.MaxInt
	for _, c := range cases {
		if c.Role == Bug {
			fewest = min(fewest, len(c.Attempts))
		}
	}
	if verdict != NotReproduced || fewest < 2 {
		return ""
	}
	// A bug that is more frequent than this would have shown, with the stated confidence.
	percent := 100 * (1 - math.Pow(1-confidence, 1/float64(fewest)))
	return fmt.Sprintf(" %d clean attempts cannot rule out a bug that shows in up to %.2g%% of attempts.",
		fewest, percent)
}

// warnings lists the signs that the manifest does not say what its author meant, or that noise decided.
func (r *Record) warnings(result Result) []string {
	var all []string
	for _, c := range result.Cases {
		declared, _ := r.Repro.Case(c.Name)
		all = append(all, r.nearMissWarning(declared, c), r.hiddenSignalWarning(declared, c),
			r.warmUpWarning(declared, c))
		for _, ratio := range c.Ratios {
			all = append(all, r.ratioWarning(c, ratio))
		}
	}
	if hidden := r.hiddenPaths(Bug, Control, Workaround); len(hidden) > 0 {
		if text := describeHidden(hidden); !strings.HasSuffix(result.Reason, text) {
			all = append(all, "Some commands ran without "+text)
		}
	}
	all = slices.DeleteFunc(all, func(warning string) bool { return warning == "" })
	return all[:min(len(all), maxWarnings)]
}

// A control may well print the symptom's line with other figures, so only bug cases are looked at.
func (r *Record) nearMissWarning(declared Case, c CaseResult) string {
	for _, attempt := range c.Attempts {
		for _, s := range declared.Conditions() {
			line, found := r.Step(attempt.Step).End.NearMisses[s.Output]
			if found && c.Role == Bug && attempt.Outcome == Clean {
				return fmt.Sprintf("%s printed “%s”, which misses the symptom's pattern only by its digits. "+
					`If that line is the bug, write \d+ for the digits that vary.`,
					c.Name, words.Clip(line.Text, maxQuotedBytes))
			}
		}
	}
	return ""
}

func (r *Record) hiddenSignalWarning(declared Case, c CaseResult) string {
	for _, attempt := range c.Attempts {
		end := r.Step(attempt.Step).End
		if end.SignalLine == nil || !end.Exited() || attempt.Outcome == Symptomatic {
			continue
		}
		signal := end.SignalLine.Group
		if slices.ContainsFunc(declared.Conditions(), func(s Symptom) bool { return s.wantsSignal(signal) }) {
			return fmt.Sprintf("The log of %s reports %s, but its command exited with status %d, so a wrapper such as "+
				"a debugger or a shell hides the signal. Run the program directly, or match that line with output.",
				c.Name, signal, end.Exit)
		}
	}
	return ""
}

func (r *Record) warmUpWarning(declared Case, c CaseResult) string {
	if c.Outcome != Clean {
		return ""
	}
	j := r.judgeFor(Purpose{Case: c.Name})
	// A cold start is slow, which is why the case is warm, so figures say nothing here.
	symptoms := slices.DeleteFunc(slices.Clone(declared.Symptoms), func(s Symptom) bool {
		return s.hasFigures() || slices.ContainsFunc(s.Any, Symptom.hasFigures)
	})
	for _, step := range r.Steps {
		warmUp := step.Purpose == Purpose{Case: c.Name, WarmUp: true} && step.End != nil && step.End.Stopped == ""
		if warmUp && j.readAny(symptoms, step).holds {
			return "The unjudged first attempt of " + c.Name + " showed the symptom, so warm may hide the bug."
		}
	}
	return ""
}

func (r *Record) ratioWarning(c CaseResult, ratio Ratio) string {
	j := r.judgeFor(Purpose{Case: c.Name})
	own, others := j.cleanlyEnded(c.Name), j.cleanlyEnded(ratio.To)
	tookTurns := own[0].Number < others[len(others)-1].Number && others[0].Number < own[len(own)-1].Number
	switch {
	case ratio.SpansBound:
		return fmt.Sprintf("%s is %s. That interval spans the symptom's bound, so noise may have decided; "+
			"more attempts would narrow it.", c.Name, ratio.Describe())
	case c.Shown > 0 && j.onlyOutliersPass(ratio):
		return fmt.Sprintf("%s is %s. Only outlying attempts passed the symptom's bound, so noise may have decided.",
			c.Name, ratio.Describe())
	case ratio.Interval != nil && !tookTurns:
		return fmt.Sprintf("%s and %s did not take turns, so a change in the machine's load may have made their ratio.",
			c.Name, ratio.To)
	}
	return ""
}

// onlyOutliersPass reports whether some attempt's ratio passes the symptom's bound, although the case's does not.
func (j judge) onlyOutliersPass(ratio Ratio) bool {
	c, _ := j.record.Repro.Case(j.purpose.Case)
	return slices.ContainsFunc(c.relativeFigures(), func(f relativeFigure) bool {
		passes := func(figure float64) bool { return j.within(figure, f.above, f.below) }
		return f.of == ratio.Of && f.to == ratio.To && !passes(ratio.Value) &&
			slices.ContainsFunc(ratio.Spread[:], passes)
	})
}

// hiddenPaths lists what the sandbox hid from the cases that have one of the roles.
func (r *Record) hiddenPaths(roles ...Role) []string {
	var paths []string
	for _, step := range r.Steps {
		c, _ := r.Repro.Case(step.Case)
		for _, path := range step.Hidden {
			path = words.Clip(path, maxQuotedBytes)
			if slices.Contains(roles, c.Role) && len(paths) < maxHiddenPaths && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func describeHidden(paths []string) string {
	return words.List(paths) + ", which the manifest names and the sandbox hides. " +
		"Show it with --expose, or pin the software with packages."
}
