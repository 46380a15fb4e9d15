package repro

import (
	"fmt"
	"slices"

	"gpurepro/internal/words"
)

// maxSolverBytes bounds a solver's reason in a verdict. The log has all of it.
const maxSolverBytes = 1000

// Result judges the record as it stands. There is a verdict only once the run has finished.
func (r *Record) Result() Result {
	result := Result{State: Running, Notes: r.Notes, Diagnosis: r.diagnosis(), Gathered: r.gatherings()}
	result.Stacks, result.Shrink = r.stacks(), r.shrinkResult()
	result.Code = r.generatedCode()
	if r.Start != nil {
		result.Machine, result.Prebuilt = r.Machine(), r.Start.Prebuilt
	}
	for _, c := range r.Repro.Cases {
		result.Cases = append(result.Cases, r.caseResult(c))
	}
	if r.Finish == nil {
		return result
	}
	result.State, result.Reason = r.Finish.State, r.Finish.Reason
	switch {
	case result.State != Finished:
	case len(r.Finish.Lacks) > 0:
		result.Verdict = Unsupported
		result.Reason = "This machine lacks " + describeLacks(r.Finish.Lacks, r.Finish.Cause) + "."
	case r.Finish.Unsolvable != "":
		result.Verdict = Unsupported
		result.Reason = "The packages cannot be installed on this machine: " +
			words.Clip(r.Finish.Unsolvable, maxSolverBytes)
	default:
		verdict, reason := r.verdict(result.Cases)
		result.Verdict, result.Reason = verdict, reason.String()+certainty(verdict, result.Cases)
		result.Warnings = r.warnings(result)
		result.Conclusion = r.conclude(result)
	}
	for i, c := range result.Cases {
		result.Cases[i].Works = c.Role == Workaround && c.Outcome == Clean && result.Verdict.ShowedBug()
	}
	return result
}

func (r *Record) caseResult(c Case) CaseResult {
	result := CaseResult{Name: c.Name, Role: c.Role, Tally: r.judge(Purpose{Case: c.Name})}
	result.Ratios = r.ratios(c)
	result.Software, result.Declared = r.software(c.Name)
	result.Devices = r.devicesGiven(c.Name)
	if traced, ok := r.judge(Purpose{Case: c.Name, Traced: true}).Deciding(); ok {
		result.Traced = &traced
		result.TracedDiffers = !slices.ContainsFunc(result.Attempts, func(a Attempt) bool {
			return a.Outcome == traced.Outcome
		})
	}
	return result
}

// bugCases sorts the bug cases by what they showed.
type bugCases struct{ always, sometimes, noisy, clean, failed, undeclared []sentence }

func (r *Record) verdict(cases []CaseResult) (Verdict, sentence) {
	var bugs bugCases
	var badControls, unbuilt []sentence
	cleanControls := 0
	for _, c := range cases {
		declared, _ := r.Repro.Case(c.Name)
		name := sentence{{Text: c.Name, IsCase: true}}
		if !r.built(c) {
			unbuilt = append(unbuilt, name)
		}
		switch {
		case c.Role == Workaround:
		case c.Role == Control && c.Outcome == Clean:
			cleanControls++
		case c.Role == Control && c.Outcome == Symptomatic:
			badControls = append(badControls, around("the control ", name, " shows the symptom too"))
		case c.Role == Control:
			badControls = append(badControls, around("the control ", name, " failed"))
		case len(declared.Symptoms) == 0:
			bugs.undeclared = append(bugs.undeclared, name)
		case c.Shown == len(c.Attempts):
			bugs.always = append(bugs.always, name)
		case c.Shown > 0:
			rate := fmt.Sprintf(" (%d of %d attempts)", c.Shown, len(c.Attempts))
			if mayBeNoise(declared, c.Ratios) {
				bugs.noisy = append(bugs.noisy, around("", name, rate))
			} else {
				bugs.sometimes = append(bugs.sometimes, around("", name, rate))
			}
		case c.Outcome == Clean:
			bugs.clean = append(bugs.clean, name)
		default:
			bugs.failed = append(bugs.failed, name)
		}
	}
	noSymptom := len(bugs.always)+len(bugs.sometimes)+len(bugs.noisy)+len(bugs.clean)+len(bugs.failed) == 0
	switch hidden := r.hiddenPaths(Bug); {
	case len(unbuilt) == len(cases):
		return Inconclusive, plain("Nothing can be concluded, because the build failed.")
	case noSymptom && len(unbuilt) > 0:
		return Inconclusive, around("Nothing can be concluded, because the build of ", list(unbuilt), " failed.")
	case noSymptom:
		return Inconclusive, plain("No symptom is declared, so there is nothing to judge the run by.")
	case len(badControls) > 0:
		return Inconclusive, around("Nothing can be concluded, because ", list(badControls), ".")
	case len(bugs.always) > 0:
		return Reproduced, around("", bugs.describe(), describeControls(cleanControls))
	case len(bugs.sometimes) > 0:
		return Intermittent, around("", bugs.describe(), describeControls(cleanControls))
	case len(bugs.noisy)+len(bugs.failed)+len(bugs.undeclared) > 0:
		return Inconclusive, bugs.describe()
	case len(hidden) > 0:
		return Inconclusive, plain("The symptom did not show, but the program ran without " + describeHidden(hidden))
	default:
		return NotReproduced, bugs.describe()
	}
}

// built is false for a case whose every attempt failed before it could run.
func (r *Record) built(c CaseResult) bool {
	return slices.ContainsFunc(c.Attempts, func(a Attempt) bool {
		step := r.Step(a.Step)
		return a.Outcome != Failed || step == nil || !step.Build
	})
}

func (b bugCases) describe() sentence {
	var said sentence
	add := func(before string, names []sentence, after string) {
		if len(names) > 0 {
			said = append(said, around(before, list(names), after)...)
		}
	}
	switch shown := slices.Concat(b.always, b.sometimes); {
	case len(shown) > 0:
		add("The bug shows in ", shown, "")
		add(", but not in ", b.clean, "")
	case len(b.clean) > 0:
		add("The bug does not show in ", b.clean, "")
	case len(b.noisy) > 0:
		said = plain("Nothing can be concluded")
	default:
		said = plain("The symptom did not show")
	}
	add("; the ratio of ", b.noisy, " passed its bound no more often than noise may explain")
	add("; ", b.failed, " failed in another way")
	add("; no symptom is declared for ", b.undeclared, "")
	return around("", said, ".")
}

func describeControls(clean int) string {
	switch clean {
	case 0:
		return ""
	case 1:
		return " The control is clean."
	default:
		return " The controls are clean."
	}
}
