package runner

import (
	"context"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/reduce"
)

const (
	// missRisk is the chance that we accept of screening out a candidate whose intermittent bug stayed away by luck.
	missRisk = 0.1
	// failuresBeforeCheck is how many candidates may fail in a row before we ask whether the GPU still works.
	failuresBeforeCheck = 20
)

// A sameBug tests whether candidates have the original's bug, once it has studied that. Its owner must close it.
type sameBug struct {
	original *attempter
	onTried  func()

	// These are set by study.
	program       *reduce.Program
	settings      trialSettings
	bugs          []*knownBug  // the most reliable first
	clean         []repro.Case // controls, workarounds that work, and bug cases that did not show it
	knownWarnings []string

	homes    map[string]*cache.Entry // by case
	passed   map[string]*trial       // of the latest screening, by key
	failures int                     // in a row
}

func newSameBug(original *attempter, onTried func()) *sameBug {
	return &sameBug{
		original: original, onTried: onTried, homes: map[string]*cache.Entry{}, passed: map[string]*trial{},
	}
}

func (s *sameBug) close() {
	s.closeTrials()
	for _, home := range s.homes {
		home.Close()
	}
}

func (s *sameBug) closeTrials() {
	for _, t := range s.passed {
		t.close()
	}
	clear(s.passed)
}

func (s *sameBug) newTrial(c reduce.Candidate) *trial {
	return newTrial(s.original.run, c, s.settings, s.homes)
}

func (s *sameBug) bugCases() (cases []repro.Case) {
	for _, bug := range s.bugs {
		cases = append(cases, bug.Case)
	}
	return cases
}

// Screen builds all the candidates at once. Then it tries the first bug case of each, with the machine to itself.
func (s *sameBug) Screen(ctx context.Context, candidates []reduce.Candidate) ([]bool, error) {
	trials, passed := make([]*trial, len(candidates)), make([]bool, len(candidates))
	var building errgroup.Group
	for i, c := range candidates {
		trials[i] = s.newTrial(c)
		building.Go(func() (err error) {
			passed[i], err = s.buildsCleanly(ctx, trials[i])
			return err
		})
	}
	err := building.Wait()
	for i, t := range trials {
		if err == nil && passed[i] {
			passed[i], err = s.shows(ctx, t, s.bugs[0])
			passed[i] = passed[i] && !s.hasNewWarning(t)
		}
		if err == nil {
			s.onTried()
			err = s.watchGPUs(ctx, t, passed[i])
		}
	}
	if slices.Contains(passed, true) {
		s.closeTrials()
	}
	for i, t := range trials {
		if passed[i] && err == nil {
			t.shareHomes()
			s.passed[t.candidate.Key()] = t
		} else {
			t.close()
		}
	}
	return passed, err
}

// buildsCleanly also builds a case that has nothing else to do, since that needs no GPU.
func (s *sameBug) buildsCleanly(ctx context.Context, t *trial) (bool, error) {
	job, first := s.original.job, s.bugs[0].Case
	cut := repro.NewCut(job.Repro, job.Values, t.candidate.Files, t.candidate.Values)
	if cut != nil && cut.Check(job.Repro, job.Values) != nil {
		return false, nil
	}
	if first.Run == "" {
		_, err := t.attemptNumber(ctx, first, 0)
		return err == nil, err
	}
	built, err := t.build(ctx, first)
	return built && !s.hasNewWarning(t), err
}

func (s *sameBug) hasNewWarning(t *trial) bool {
	return slices.ContainsFunc(t.warnings(), func(w string) bool { return !slices.Contains(s.knownWarnings, w) })
}

// shows makes attempts until one has the bug. It gives up at one that goes wrong in another way.
func (s *sameBug) shows(ctx context.Context, t *trial, bug *knownBug) (bool, error) {
	for i := range attemptsToSee(bug.rate, missRisk) {
		attempt, err := t.attemptNumber(ctx, bug.Case, i)
		if err != nil || attempt.Outcome != repro.Clean {
			return err == nil && t.has(bug, attempt), err
		}
	}
	return false, nil
}

func (t *trial) has(bug *knownBug, attempt repro.Attempt) bool {
	return bug.signature.Matches(attempt, t.record.Step(attempt.Step), t.candidate)
}

// attemptsToSee is how many it takes to leave only that risk of missing something which happens at that rate.
func attemptsToSee(rate, risk float64) int {
	return min(maxShrinkAttempts, max(1, int(math.Ceil(math.Log(risk)/math.Log(1-rate)))))
}

// watchGPUs ends the search if a candidate has wedged a GPU, since all later ones would be judged by its errors.
func (s *sameBug) watchGPUs(ctx context.Context, t *trial, passed bool) error {
	s.failures++
	if passed {
		s.failures = 0
	}
	if !t.hung() && s.failures < failuresBeforeCheck {
		return nil
	}
	s.failures = 0
	return s.original.checkOwnGPUs(ctx)
}

func (r *run) checkOwnGPUs(ctx context.Context) error {
	if !r.seat.Machine.HasGPU() || r.seat.Problem != "" {
		return nil
	}
	for _, device := range r.runner.gpusFor(r.job, r.seat) {
		if err := r.runner.CheckGPU(ctx, device.Index); err != nil {
			return fmt.Errorf("the search ended because the GPU failed its health check after a candidate (%w)", err)
		}
	}
	return nil
}
