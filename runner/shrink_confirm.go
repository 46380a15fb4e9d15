package runner

import (
	"context"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/reduce"
	"gpurepro/runner/internal/signature"
)

const (
	// confirmingShows is how often an intermittent bug must show, in twice the attempts that the original would need.
	confirmingShows = 3
	// maxCleanAttempts bounds those of a control beside a bug that varies.
	maxCleanAttempts = 10
)

// confirm makes the rest of the tests, the cheapest first.
func (s *sameBug) confirm(ctx context.Context, c reduce.Candidate) (same bool, err error) {
	t := s.passed[c.Key()]
	if t == nil {
		t = s.newTrial(c)
		defer t.close()
	}
	same, err = t.build(ctx, slices.Concat(s.clean, s.bugCases())...)
	for _, test := range []func(context.Context, *trial) (bool, error){s.othersClean, s.bugsAlike, s.placesAlike} {
		if same && err == nil {
			same, err = test(ctx, t)
		}
	}
	if err != nil {
		return false, err
	}
	same = same && !s.hasNewWarning(t)
	if same {
		t.shareHomes()
	}
	return same, s.watchGPUs(ctx, t, same)
}

// othersClean repeats each case beside a bug that varies, since a cut could give the controls a race too.
func (s *sameBug) othersClean(ctx context.Context, t *trial) (bool, error) {
	attempts := 1
	for _, bug := range s.bugs {
		if !bug.steady() || bug.signature.Varies() {
			attempts = max(attempts, steadyTries, min(maxCleanAttempts, attemptsToSee(bug.rate, missRisk)))
		}
	}
	for i := range attempts {
		for _, c := range s.clean {
			if attempt, err := t.attemptNumber(ctx, c, i); err != nil || attempt.Outcome != repro.Clean {
				return false, err
			}
		}
	}
	return true, nil
}

func (s *sameBug) bugsAlike(ctx context.Context, t *trial) (bool, error) {
	for _, bug := range s.bugs {
		if alike, err := s.behavesAlike(ctx, t, bug); !alike {
			return false, err
		}
	}
	return true, nil
}

// behavesAlike wants the bug about as often as the original had it. A wrong result that came and went, or whose
// figures varied, must still do so: with the work deleted, it would be wrong in the same way each time.
func (s *sameBug) behavesAlike(ctx context.Context, t *trial, bug *knownBug) (bool, error) {
	wanted, most := 1, steadyTries+1
	if !bug.steady() {
		wanted = confirmingShows
		most = max(int(2*confirmingShows/bug.rate), attemptsToSee(1-bug.rate, missRisk))
	} else if bug.signature.IsMeasured() || bug.quick {
		wanted = steadyTries // A cut can turn a steady bug into a race.
	}
	mustVary := bug.signature.IsPrinted() && (!bug.steady() || bug.signature.Varies())
	seen := signature.New(bug.Case, t.candidate.Values, bug.place)
	for made, shown := 0, 0; made < min(most, maxShrinkAttempts); {
		attempt, err := t.attemptNumber(ctx, bug.Case, made)
		made++
		switch {
		case err != nil:
			return false, err
		case t.has(bug, attempt):
			shown++
			seen.Learn(attempt, t.record.Step(attempt.Step), t.candidate)
		case bug.steady():
			return false, nil
		case attempt.Outcome == repro.Clean:
			mustVary = false
		}
		if shown >= wanted && (!mustVary || seen.VariesLike(bug.signature)) {
			return true, nil
		}
	}
	return false, nil
}

func (s *sameBug) placesAlike(ctx context.Context, t *trial) (bool, error) {
	for _, bug := range s.bugs {
		if bug.place == nil {
			continue
		}
		found, err := t.takeStacks(ctx, bug.Case, s.original.troubles[bug.Name])
		if err != nil || !bug.place.Matches(signature.PlaceOf(signature.AsOriginal(found, t.candidate), s.program)) {
			return false, err
		}
	}
	return true, nil
}

// passesFullRun builds and runs a candidate exactly as its manifest says, and the bug at least three times.
func (s *sameBug) passesFullRun(ctx context.Context, c reduce.Candidate) (bool, error) {
	t := newTrial(s.original.run, c, trialSettings{}, nil)
	defer t.close()
	if err := t.repeatAll(ctx); err != nil {
		return false, err
	}
	for _, bug := range s.bugs {
		shown, most := 0, attemptsToSee(bug.rate, acceptedRisk)
		if bug.steady() && !bug.signature.Hangs() {
			most = steadyTries
		}
		for i := 0; i < max(most, bug.Repeat) && (bug.steady() || shown == 0); i++ {
			attempt, err := t.attemptNumber(ctx, bug.Case, i)
			if err != nil || bug.steady() && !t.has(bug, attempt) {
				return false, err
			}
			if t.has(bug, attempt) {
				shown++
			}
		}
		if shown == 0 {
			return false, nil
		}
	}
	result := t.verdictSoFar()
	isSpoiled := func(c repro.Case) bool { return tallyOf(result, c.Name).Outcome != repro.Clean }
	return result.Verdict.ShowedBug() && !slices.ContainsFunc(s.clean, isSpoiled), nil
}

// caveat is empty unless these tests could have taken another bug for the original's. It goes after a sentence.
func (s *sameBug) caveat() string {
	for _, bug := range s.bugs {
		switch {
		case bug.JudgesBuild():
		case bug.signature.IsPrinted() && len(s.clean) == 0:
			return " With no control, deleting the work can also fail the check, so see that the work is still there."
		case bug.place == nil && bug.signature.NeedsPlace():
			return " With no stack to compare, it may now crash or hang for another cause, so read what was cut."
		}
	}
	return ""
}
