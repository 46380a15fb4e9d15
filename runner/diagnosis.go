package runner

import (
	"context"
	"math"
	"slices"

	"gpurepro/internal/suspects"
	"gpurepro/repro"
)

const (
	// steadyTries is how often a bug that has always shown must stay away before we say that it went.
	steadyTries = 3
	// maxTries bounds the attempts under one suspect, unless the case's own repeat is higher.
	maxTries = 50
	// acceptedRisk is the chance that we accept of an intermittent bug staying away by luck.
	acceptedRisk = 0.01
)

// A diagnosis is the plan that reruns a bug case unchanged and under each suspect, and gathers what tools have to say.
type diagnosis struct {
	*run
	attempts *attempter
	bug      repro.Case

	// These are set by the attempts with nothing changed.
	tries  int  // for each suspect
	steady bool // the bug has shown in every attempt
}

func diagnosisSteps(*repro.Repro) int { return len(suspects.All()) * maxTries }

func diagnoseBug(ctx context.Context, attempts *attempter) error {
	d := diagnosis{run: attempts.run, attempts: attempts}
	bug, seen, found := likeliestBug(d.job.Repro, d.journal.record.Result())
	if !found {
		d.journal.note("There is nothing to diagnose, because the run did not show the bug beside clean controls.")
		return nil
	}
	d.bug = bug
	applicable, err := d.applicableSuspects(ctx)
	if err != nil {
		return err
	}
	unchanged, others := applicable[0], applicable[1:]
	if err := d.measureRate(ctx, unchanged, seen); err != nil {
		return err
	}
	for _, suspect := range others {
		if err := d.examine(ctx, suspect); err != nil {
			return err
		}
	}
	return nil
}

// measureRate reruns the bug with nothing changed, and decides how many attempts make a suspect's result meaningful.
func (d *diagnosis) measureRate(ctx context.Context, unchanged suspects.Suspect, seen repro.Tally) error {
	d.tries = min(steadyTries, d.job.Limits.Repeat)
	if err := d.try(ctx, unchanged); err != nil {
		return err
	}
	again := d.finding(unchanged)
	rate := float64(seen.Shown+again.Shown) / float64(len(seen.Attempts)+len(again.Attempts))
	d.steady = rate == 1
	if d.steady {
		return nil
	}
	enough := int(math.Ceil(math.Log(acceptedRisk) / math.Log(1-rate)))
	d.tries = min(max(2*steadyTries, enough), max(maxTries, d.bug.Repeat), d.job.Limits.Repeat)
	return d.try(ctx, unchanged)
}

func (d *diagnosis) examine(ctx context.Context, suspect suspects.Suspect) error {
	if suspect.Gathers {
		return d.gather(ctx, suspect)
	}
	if err := d.try(ctx, suspect); err != nil || d.finding(suspect).Outcome != repro.Clean {
		return err
	}
	if err := d.checkControls(ctx, suspect); err != nil || d.finding(suspect).Outcome != repro.Clean {
		return err
	}
	if !suspect.Rebuilds() {
		return nil
	}
	return keepCode(ctx, d.attempts, []repro.Case{d.bug}, suspect)
}

// try makes the attempts that a suspect still lacks, in turns with the cases that the bug is compared with. For a
// steady bug, the first that is not clean settles it.
func (d *diagnosis) try(ctx context.Context, suspect suspects.Suspect) error {
	purpose := purposeOf(d.bug, suspect)
	for d.attempts.made[purpose] < d.tries && !d.attempts.unbuildable[purpose] {
		err := d.attempts.takeTurns(ctx, d.withReferences(d.bug), suspect, 1)
		if err != nil || d.steady && d.finding(suspect).Outcome != repro.Clean {
			return err
		}
	}
	return nil
}

// checkControls tells a cure from a setting that hides the symptom by breaking something else.
func (d *diagnosis) checkControls(ctx context.Context, suspect suspects.Suspect) error {
	var untried []repro.Case
	for _, c := range d.job.Repro.Cases {
		if c.Role == repro.Control && d.attempts.made[purposeOf(c, suspect)] == 0 {
			untried = append(untried, c)
		}
	}
	return d.attempts.takeTurns(ctx, d.withReferences(untried...), suspect, steadyTries)
}

// withReferences returns the cases, followed by the others that they are compared with.
func (d *diagnosis) withReferences(cases ...repro.Case) []repro.Case {
	all := slices.Clone(cases)
	for _, c := range cases {
		for _, name := range c.References() {
			if !slices.ContainsFunc(all, func(listed repro.Case) bool { return listed.Name == name }) {
				reference, _ := d.job.Repro.Case(name)
				all = append(all, reference)
			}
		}
	}
	return all
}

// gather makes a step that is no attempt, because a tool changes too much for the outcome to mean anything.
func (d *diagnosis) gather(ctx context.Context, tool suspects.Suspect) error {
	builtFor := noSuspect
	if tool.Rebuilds() {
		builtFor = tool
	}
	built, err := d.attempts.builds.build(ctx, d.bug, builtFor, 1)
	switch {
	case err != nil:
	case !built.failed:
		_, _, err = d.attempts.steps.execute(ctx, d.attempts.runStep(d.bug, tool, 1, built))
	case !d.bug.JudgesBuild():
		d.journal.note("The program could not be built for %s, so its findings are missing.", tool.Name)
	}
	return err
}

// finding is a suspect's result so far.
func (d *diagnosis) finding(suspect suspects.Suspect) repro.Finding {
	for _, finding := range d.journal.record.Result().Diagnosis {
		if finding.Suspect == suspect.Name {
			return finding
		}
	}
	return repro.Finding{}
}
