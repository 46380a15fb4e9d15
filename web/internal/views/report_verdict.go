package views

import (
	"cmp"
	"slices"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

// failedBuilds has, for an inconclusive run, the build of each bug case or control that never got past it.
func (e evidence) failedBuilds() []*repro.Step {
	var builds []*repro.Step
	for _, c := range e.result.Cases {
		attempt, _ := c.Deciding()
		step := e.Record.Step(attempt.Step)
		matters := e.result.Verdict == repro.Inconclusive && c.Role != repro.Workaround
		if matters && c.Outcome == repro.Failed && step != nil && step.Build && !step.End.Succeeded() {
			// Cases may share a build, which then bears only the first one's name.
			build := *step
			build.Case = c.Name
			builds = append(builds, &build)
		}
	}
	return builds
}

// failedBuildSentence names the cases only if some other case did build.
func (e evidence) failedBuildSentence(builds []*repro.Step) string {
	var names []string
	for _, build := range builds {
		names = append(names, markName(build.Case))
	}
	if len(builds) == len(e.result.Cases) {
		return "The build failed, so nothing can be concluded."
	}
	return "The build of " + words.List(names) + " failed, so nothing can be concluded."
}

// firstError is the compiler's first error or, if none was recognised, the build's last line.
func firstError(build *repro.Step) *repro.Match {
	return cmp.Or(build.End.Complaint, build.End.LastLine)
}

func (e evidence) lacksControl() bool {
	isControl := func(c repro.CaseResult) bool { return c.Role == repro.Control }
	return e.result.Verdict.ShowedBug() && e.Report.SweepID == "" && !slices.ContainsFunc(e.result.Cases, isControl)
}
