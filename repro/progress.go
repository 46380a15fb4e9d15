package repro

import "slices"

// Progress adds what the record shows so far to the stored result of a run that has not ended.
// It never gives a verdict: only the stored result says that a run has ended. To a result that
// release 1 stored, it adds how each attempt ended.
func (r *Record) Progress(stored Result) Result {
	if stored.State.Ended() {
		stored.Cases = r.withEndings(stored.Cases)
		return stored
	}
	unfinished := *r
	unfinished.Finish = nil
	soFar := unfinished.Result()
	stored.Cases, stored.Notes = soFar.Cases, soFar.Notes
	stored.Diagnosis, stored.Gathered = soFar.Diagnosis, soFar.Gathered
	stored.Shrink = soFar.Shrink
	if soFar.Machine != nil {
		stored.Machine, stored.Prebuilt = soFar.Machine, soFar.Prebuilt
	}
	return stored
}

// withEndings returns a copy in which each attempt has its Ending, and quotes a line if its ending decided it.
func (r *Record) withEndings(cases []CaseResult) []CaseResult {
	cases = slices.Clone(cases)
	for i, c := range cases {
		cases[i].Attempts = slices.Clone(c.Attempts)
		for n, a := range c.Attempts {
			step := r.Step(a.Step)
			if a.Ending != "" || step == nil || step.End == nil {
				continue
			}
			a.Ending = step.shortEnding()
			if a.Outcome == Symptomatic && !step.End.Hung && slices.Equal(a.Clues, []Clue{ending(step)}) {
				a.Clues = append(lastWords(step), a.Clues...)
			}
			cases[i].Attempts[n] = a
		}
	}
	return cases
}

// Unfinished reports whether a case has attempts left, in a run that goes on or broke off.
func (r *Record) Unfinished(result Result, caseName string) bool {
	declared, _ := r.Repro.Case(caseName)
	return result.State != Finished && len(result.caseNamed(caseName).Attempts) < declared.Repeat
}

// Judged reports whether a case's outcome may be shown. It would mislead while the case has no
// attempt or is compared with an unfinished one. So would "clean" for a case that has attempts
// left, or for a bug case that declares no symptom.
func (r *Record) Judged(result Result, caseName string) bool {
	declared, _ := r.Repro.Case(caseName)
	outcome := result.caseNamed(caseName).Outcome
	unfinished := func(name string) bool { return r.Unfinished(result, name) }
	switch {
	case outcome == "", slices.ContainsFunc(declared.References(), unfinished):
		return false
	case outcome == Clean:
		return !unfinished(caseName) && (declared.Role != Bug || len(declared.Symptoms) > 0)
	}
	return true
}

func (r Result) caseNamed(name string) CaseResult {
	if i := slices.IndexFunc(r.Cases, func(c CaseResult) bool { return c.Name == name }); i >= 0 {
		return r.Cases[i]
	}
	return CaseResult{}
}
