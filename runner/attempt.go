package runner

import (
	"context"

	"gpurepro/internal/suspects"
	"gpurepro/repro"
)

// noSuspect leaves a case as it is.
var noSuspect suspects.Suspect

// An attempter makes attempts of a run's cases.
type attempter struct {
	*run
	steps  *recorder
	builds *builder
}

// newAttempter shares the run's limits on evidence among the given number of steps. Its caller must close it.
func newAttempter(r *run, plannedSteps int) *attempter {
	steps := newRecorder(r, plannedSteps)
	return &attempter{run: r, steps: steps, builds: newBuilder(r, steps)}
}

func (a *attempter) close() { a.builds.close() }

// repeatAll makes the attempts that decide the verdict.
func (a *attempter) repeatAll(ctx context.Context) error {
	for _, c := range a.job.Repro.Cases {
		if err := a.repeat(ctx, c, noSuspect, c.Repeat); err != nil {
			return err
		}
	}
	return nil
}

// verdictSteps counts the steps of repeatAll, except for builds that attempts share.
func verdictSteps(of *repro.Repro) int {
	steps := 0
	for _, c := range of.Cases {
		steps += c.Repeat
		if c.Build != "" && c.Run != "" && c.JudgesBuild() {
			steps += c.Repeat
		}
	}
	return steps
}

func (a *attempter) repeat(ctx context.Context, c repro.Case, suspect suspects.Suspect, times int) error {
	for number := 1; number <= times; number++ {
		if again, err := a.attempt(ctx, c, suspect, number); err != nil || !again {
			return err
		}
	}
	return nil
}

// attempt executes a case once, and reports whether doing so again could give another result.
func (a *attempter) attempt(
	ctx context.Context, c repro.Case, suspect suspects.Suspect, number int,
) (again bool, err error) {
	built, err := a.builds.build(ctx, c, suspect, number)
	if err != nil {
		return false, err
	}
	attempt := repro.AttemptSteps{Purpose: repro.Purpose{Case: c.Name, Suspect: suspect.Name}, Build: built.step}
	if !built.failed && c.Run != "" {
		attempt.Run, _, err = a.steps.execute(ctx, a.runStep(c, suspect, number, built))
		if err != nil {
			return false, err
		}
	}
	a.journal.add(repro.Event{Attempt: &attempt})
	return !built.failed || c.JudgesBuild(), nil
}

// runStep is the step for a case's run command.
func (a *attempter) runStep(c repro.Case, suspect suspects.Suspect, number int, built *build) stepRequest {
	return stepRequest{
		Begin: repro.Begin{
			Purpose: repro.Purpose{Case: c.Name, Suspect: suspect.Name},
			Attempt: number,
			Command: suspect.Command(c.Run),
			Env:     suspect.Apply(variables(a.job.Values).with(c.Env)),
		},
		files: a.builds.files(built),
	}
}
