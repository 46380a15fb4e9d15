package runner

import (
	"context"
	"slices"

	"gpurepro/internal/suspects"
	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
)

// noSuspect leaves a case as it is.
var noSuspect suspects.Suspect

// An attempter makes attempts of a run's cases.
type attempter struct {
	*run
	steps  *recorder
	builds *builder

	made        map[repro.Purpose]int          // how many attempts there have been
	unbuildable map[repro.Purpose]bool         // the shared build failed, and one attempt has recorded that
	homes       map[repro.Purpose]*cache.Entry // what each warm-up left
	troubles    map[string]*troubles           // by bug case
}

// newAttempter shares the run's limits on evidence among the given number of steps. Its caller must close it.
func newAttempter(r *run, plannedSteps int) *attempter {
	steps := newRecorder(r, plannedSteps)
	return &attempter{
		run: r, steps: steps, builds: newBuilder(r, steps),
		made: map[repro.Purpose]int{}, unbuildable: map[repro.Purpose]bool{}, homes: map[repro.Purpose]*cache.Entry{},
		troubles: map[string]*troubles{},
	}
}

func (a *attempter) close() {
	a.builds.close()
	for _, home := range a.homes {
		home.Close()
	}
}

// repeatAll makes the attempts that decide the verdict.
func (a *attempter) repeatAll(ctx context.Context) error {
	turns := 0
	for _, c := range a.job.Repro.Cases {
		turns = max(turns, c.Repeat)
	}
	return a.takeTurns(ctx, a.job.Repro.Cases, noSuspect, turns)
}

// verdictSteps counts the steps of repeatAll, except for builds that attempts share.
func verdictSteps(of *repro.Repro) int {
	steps := 0
	for _, c := range of.Cases {
		steps += c.Repeat
		if c.Build != "" && c.Run != "" && c.JudgesBuild() {
			steps += c.Repeat
		}
		if c.Warm && c.Run != "" {
			steps++
		}
	}
	return steps
}

// takeTurns makes one attempt of each case in each turn, so that a change in the machine's load hits them all alike.
// A case sits out the turns past its own Repeat.
func (a *attempter) takeTurns(ctx context.Context, cases []repro.Case, suspect suspects.Suspect, turns int) error {
	if err := a.getReady(ctx, cases, suspect); err != nil {
		return err
	}
	for turn := 1; turn <= turns; turn++ {
		for _, c := range cases {
			if turn > c.Repeat || a.unbuildable[purposeOf(c, suspect)] {
				continue
			}
			if err := a.attempt(ctx, c, suspect); err != nil {
				return err
			}
		}
	}
	return nil
}

// getReady makes the shared builds and then the warm-ups that are still missing, so that none comes between attempts.
func (a *attempter) getReady(ctx context.Context, cases []repro.Case, suspect suspects.Suspect) error {
	cases = slices.DeleteFunc(slices.Clone(cases), repro.Case.JudgesBuild)
	for _, c := range cases {
		if _, err := a.builds.build(ctx, c, suspect, 0); err != nil {
			return err
		}
	}
	for _, c := range cases {
		if err := a.warmUp(ctx, c, suspect, a.builds.latestOf(c)); err != nil {
			return err
		}
	}
	return nil
}

// attempt executes a case once.
func (a *attempter) attempt(ctx context.Context, c repro.Case, suspect suspects.Suspect) error {
	purpose := purposeOf(c, suspect)
	a.made[purpose]++
	built, err := a.builds.build(ctx, c, suspect, a.made[purpose])
	if err != nil {
		return err
	}
	attempt := repro.AttemptSteps{Purpose: purpose, Build: built.step}
	if !built.failed && c.Run != "" {
		// A case that is built for each attempt has had nothing to warm up with until now.
		if err := a.warmUp(ctx, c, suspect, built); err != nil {
			return err
		}
		request := a.steps.withArtifacts(a.runStep(c, suspect, a.made[purpose], built))
		a.watchForTrouble(c, &request)
		attempt.Run, _, err = a.steps.execute(ctx, request)
		if err != nil {
			return err
		}
	}
	a.journal.add(repro.Event{Attempt: &attempt})
	a.unbuildable[purpose] = built.failed && !c.JudgesBuild()
	return nil
}

func purposeOf(c repro.Case, suspect suspects.Suspect) repro.Purpose {
	return repro.Purpose{Case: c.Name, Suspect: suspect.Name}
}

// runStep is the step for a case's run command.
func (a *attempter) runStep(c repro.Case, suspect suspects.Suspect, number int, built *build) stepRequest {
	return stepRequest{
		Begin: repro.Begin{
			Purpose: purposeOf(c, suspect),
			Attempt: number,
			Command: suspect.Command(c.Run),
			Env:     suspect.Apply(variables(a.job.Values).with(c.Env)),
		},
		files:     a.builds.files(built),
		home:      a.homes[warmUpFor(c, suspect)],
		warm:      c.Warm,
		stopAfter: c.StopAfter,
	}
}
