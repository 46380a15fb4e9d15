package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/reduce"
	"gpurepro/runner/internal/signature"
)

const (
	// studiedShows is how often an intermittent bug must show before we say what it looks like, and how often.
	studiedShows = 4
	// maxShrinkAttempts bounds those of one case of one candidate.
	maxShrinkAttempts = 100
	// quickAttempt is the most that an attempt may take, for every candidate's to be repeated.
	quickAttempt = 500 * time.Millisecond

	// A candidate has hung once it has taken this much longer than the original ever did.
	slownessFactor, slownessMargin = 4, 2 * time.Second
)

// A knownBug is a bug case with what its attempts showed.
type knownBug struct {
	repro.Case
	signature signature.Signature
	rate      float64
	quick     bool             // its attempts cost little to repeat
	place     *signature.Place // nil if it has no stack
}

func (b *knownBug) steady() bool { return b.rate == 1 }

// study runs the original again, as candidates will be run, and learns what they must have in common with it.
func (s *sameBug) study(ctx context.Context, program *reduce.Program) error {
	verdict := s.original.verdictSoFar()
	for _, settings := range s.settingsToTry(verdict) {
		s.settings = settings
		t := s.newTrial(program.Original(s.original.job.Values))
		defer t.close()
		shown, err := s.learn(ctx, t, verdict, program)
		if err != nil {
			return err
		}
		if !shown {
			continue
		}
		s.knownWarnings = t.warnings()
		t.shareHomes()
		s.settings.timeout = min(s.original.job.Repro.Timeout, slownessMargin+slownessFactor*s.slowest(t))
		return s.settlePlaces(ctx, t, program)
	}
	return errors.New("the original did not show the bug often enough when it was run again")
}

// settingsToTry begins with the quickest and strictest. Warm caches, or a compiler's flags, may hide the bug.
func (s *sameBug) settingsToTry(verdict repro.Result) []trialSettings {
	flags, warm := "-Wall", true
	if len(verdict.Stacks) > 0 {
		flags += " -g"
	}
	for _, c := range s.original.job.Repro.Cases {
		if c.JudgesBuild() {
			flags = ""
		}
		measured := func(s repro.Symptom) bool { return len(s.Metrics) > 0 || s.Memory != nil }
		warm = warm && !slices.ContainsFunc(c.Conditions(), measured)
	}
	return slices.Compact([]trialSettings{{flags: flags, warm: warm}, {flags: flags}, {}})
}

// learn reports whether the trial had the outcomes of the verdict.
func (s *sameBug) learn(ctx context.Context, t *trial, verdict repro.Result, program *reduce.Program) (bool, error) {
	s.bugs, s.clean = nil, nil
	for _, c := range t.job.Repro.Cases {
		switch tally := tallyOf(verdict, c.Name); {
		case tally.Outcome == repro.Clean:
			s.clean = append(s.clean, c)
		case c.Role == repro.Bug && tally.Shown > 0:
			s.bugs = append(s.bugs, &knownBug{Case: c, place: signature.PlaceOf(verdict.StacksOf(c.Name), program)})
		}
	}
	if built, err := t.build(ctx, slices.Concat(s.bugCases(), s.clean)...); !built {
		return false, err
	}
	for _, bug := range s.bugs {
		if shown, err := s.learnBug(ctx, t, bug, &verdict); !shown {
			return false, err
		}
	}
	slices.SortStableFunc(s.bugs, func(a, b *knownBug) int { return int(1000 * (b.rate - a.rate)) })
	return true, s.original.job.Repro.CheckShrinkable(verdict)
}

// learnBug adds its attempts to the verdict's.
func (s *sameBug) learnBug(ctx context.Context, t *trial, bug *knownBug, verdict *repro.Result) (bool, error) {
	tally := &verdict.Cases[slices.IndexFunc(verdict.Cases, func(c repro.CaseResult) bool {
		return c.Name == bug.Name
	})].Tally
	bug.signature = signature.New(bug.Case, s.original.job.Values, bug.place)
	for _, attempt := range tally.Attempts {
		if attempt.Outcome == repro.Symptomatic {
			bug.signature.Learn(attempt, s.original.journal.record.Step(attempt.Step), t.candidate)
		}
	}
	most := min(maxShrinkAttempts, 3*studiedShows*len(tally.Attempts)/tally.Shown)
	for made, shown := 0, 0; made < most; {
		attempt, err := t.attemptNumber(ctx, bug.Case, made)
		if err != nil {
			return false, err
		}
		made, tally.Attempts = made+1, append(tally.Attempts, attempt)
		if attempt.Outcome == repro.Symptomatic {
			shown, tally.Shown = shown+1, tally.Shown+1
			step := t.record.Step(attempt.Step)
			bug.signature.Learn(attempt, step, t.candidate)
			bug.quick = step.Ended-step.Began <= quickAttempt
		}
		bug.rate = float64(tally.Shown) / float64(len(tally.Attempts))
		if shown == studiedShows || bug.steady() && shown == 2 {
			bug.rate = min(bug.rate, float64(shown)/float64(made))
			return true, nil
		}
	}
	return false, nil
}

// slowest is the longest that the original has taken to end by itself.
func (s *sameBug) slowest(t *trial) (longest time.Duration) {
	for _, step := range slices.Concat(s.original.journal.record.Steps, t.record.Steps) {
		if !step.Build && !step.Inspected && !step.End.Hung {
			longest = max(longest, step.Ended-step.Began)
		}
	}
	return longest
}

// settlePlaces takes each stack again, and keeps what the two have in common. It tells the reducer which lines matter.
func (s *sameBug) settlePlaces(ctx context.Context, t *trial, program *reduce.Program) error {
	for _, bug := range s.bugs {
		again, err := s.placeAgain(ctx, t, bug, program)
		if err != nil {
			return err
		}
		if bug.place != nil && !bug.place.LoosenTo(again) {
			s.original.journal.note("The stack of %s differs between attempts, "+
				"so candidates were not held to one place.", bug.Name)
			bug.place = nil
		}
		bug.signature.Pin(program, bug.place)
	}
	s.program = program
	return nil
}

// placeAgain also finds how soon a bug that hangs has reached its place. No candidate waits much longer than that.
func (s *sameBug) placeAgain(
	ctx context.Context, t *trial, bug *knownBug, program *reduce.Program,
) (*signature.Place, error) {
	full, hangs := s.original.job.Repro.Timeout, bug.signature.Hangs()
	if bug.place == nil {
		if hangs && len(s.clean) == 0 {
			s.settings.timeout = full
		}
		return nil, nil
	}
	for {
		t.job.Repro.Timeout = s.settings.timeout
		found, err := t.takeStacks(ctx, bug.Case, s.original.troubles[bug.Name])
		again := signature.PlaceOf(found, program)
		if err != nil || !hangs || s.settings.timeout == full {
			return again, err
		}
		s.settings.timeout = min(full, 2*s.settings.timeout)
		if bug.place.Matches(again) {
			return again, nil
		}
	}
}
