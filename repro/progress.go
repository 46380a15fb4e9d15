package repro

import "slices"

// Progress adds what the record shows so far to the stored result of a run that has not ended.
// It never gives a verdict: only the stored result says that a run has ended.
func (r *Record) Progress(stored Result) Result {
	if stored.State.Ended() {
		return stored
	}
	unfinished := *r
	unfinished.Finish = nil
	soFar := unfinished.Result()
	stored.Cases, stored.Notes = soFar.Cases, soFar.Notes
	stored.Diagnosis, stored.Gathered = soFar.Diagnosis, soFar.Gathered
	if soFar.Machine != nil {
		stored.Machine, stored.Prebuilt = soFar.Machine, soFar.Prebuilt
	}
	return stored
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
