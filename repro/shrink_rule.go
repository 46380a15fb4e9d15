package repro

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
)

// ErrNeedsControl is wrapped by an error of CheckShrinkable that a control would cure.
var ErrNeedsControl error = problemf("add a control that runs the same check without the bug")

// Addresses and a sanitizer's process id differ between attempts, but are no result of the program's work.
var incidentalFigures = regexp.MustCompile(`0x[0-9a-fA-F]+|==\d+==`)

// CheckShrinkable says why the repro cannot be shrunk from a run with this result. Its errors are of type *Problem,
// or wrap ErrNeedsControl. Figures are seen to vary only between attempts, so a search asks again once it has several.
func (r *Repro) CheckShrinkable(result Result) error {
	switch {
	case !result.Verdict.ShowedBug():
		return problemf("only a run that showed the bug can be shrunk")
	case result.Prebuilt:
		return problemf("the run's programs were not built from these sources; run the repro without --prebuilt")
	case len(r.Files) == 1 && !slices.ContainsFunc(r.Params, func(p Param) bool { return p.Choices == nil }):
		return problemf("the repro has no source file to shrink")
	}
	const risk = "so a program that does no work at all could pass for the bug"
	for _, shown := range result.Cases {
		c, _ := r.Case(shown.Name)
		switch {
		case c.Role != Bug || shown.Shown == 0 || r.hasControlFor(c):
		case slices.ContainsFunc(c.Conditions(), func(s Symptom) bool { return len(s.Metrics) > 0 }):
			return fmt.Errorf("the symptom is a measured figure, %s: %w", risk, ErrNeedsControl)
		case printsVaryingFigures(c, shown.Attempts):
			return fmt.Errorf("the symptom's line differs between attempts, %s: %w", risk, ErrNeedsControl)
		}
	}
	return nil
}

// hasControlFor reports whether some other case shows that the bug case's check can still pass.
func (r *Repro) hasControlFor(bug Case) bool {
	sharesSymptom := func(s Symptom) bool {
		return slices.ContainsFunc(bug.Symptoms, func(own Symptom) bool { return reflect.DeepEqual(own, s) })
	}
	return len(bug.References()) > 0 || slices.ContainsFunc(r.Cases, func(c Case) bool {
		return c.Role == Control && c.Run != "" && slices.ContainsFunc(c.Symptoms, sharesSymptom)
	})
}

// printsVaryingFigures leaves out a symptom with a crash or a hang, whose place identifies the bug.
func printsVaryingFigures(c Case, attempts []Attempt) bool {
	onlyPrinted := func(s Symptom) bool { return s.Output != "" && !s.Crash && !s.Hang && s.Signal == "" }
	if !slices.ContainsFunc(c.Conditions(), onlyPrinted) {
		return false
	}
	lines := map[string]bool{}
	for _, a := range attempts {
		if a.Outcome == Symptomatic && len(a.Clues) > 0 && a.Clues[0].Line > 0 {
			lines[incidentalFigures.ReplaceAllString(a.Clues[0].Text, "")] = true
		}
	}
	return len(lines) > 1
}
