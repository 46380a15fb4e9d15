package repro

import "slices"

// KeptFiles are the artifacts that a case asked for, with the step that left them.
type KeptFiles struct {
	Case      string
	Step      *Step
	Artifacts []Artifact
}

// KeptFiles lists the cases that have artifacts. Each has those of its deciding attempt, unless a comparison with a
// later attempt changed which one that is. It then has the first that were kept, of its own outcome if possible.
func (r *Record) KeptFiles(result Result) []KeptFiles {
	var all []KeptFiles
	for _, c := range result.Cases {
		declared, _ := r.Repro.Case(c.Name)
		deciding, _ := c.Deciding()
		if len(declared.Artifacts) == 0 {
			continue
		}
		candidates := []Attempt{deciding}
		if len(declared.References()) > 0 {
			unlike := func(a Attempt) bool { return a.Outcome != c.Outcome }
			candidates = append(slices.DeleteFunc(slices.Clone(c.Attempts), unlike), c.Attempts...)
		}
		for _, attempt := range candidates {
			if step := r.Step(attempt.Step); len(step.askedFor()) > 0 {
				all = append(all, KeptFiles{Case: c.Name, Step: step, Artifacts: step.askedFor()})
				break
			}
		}
	}
	return all
}

func (s *Step) askedFor() []Artifact {
	if s == nil || s.End == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.End.Artifacts), func(a Artifact) bool { return a.Generated })
}

// MayDecide reports whether the running step, if it ends so and completes an attempt, is the first with its outcome.
// Which outcome the case has is known only later, when the step can get no more events.
func (r *Record) MayDecide(end End) bool {
	running := *r.Steps[len(r.Steps)-1]
	running.End = &end
	steps := AttemptSteps{Purpose: running.Purpose, Run: running.Number}
	if running.Build {
		steps.Build, steps.Run = running.Number, 0
	}
	supposed := *r
	supposed.Steps = append(slices.Clone(r.Steps[:len(r.Steps)-1]), &running)
	supposed.Trials = append(slices.Clip(r.Trials), steps)
	attempts := supposed.judge(running.Purpose).Attempts
	last := len(attempts) - 1
	return !slices.ContainsFunc(attempts[:last], func(a Attempt) bool { return a.Outcome == attempts[last].Outcome })
}
