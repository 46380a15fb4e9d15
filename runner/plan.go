package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gpurepro/repro"
)

// A plan is what one kind of run does once its verdict is settled.
type plan struct {
	name string // of what it makes, as in "The timeline is incomplete"
	// steps estimates how many it will record, so that the limits on evidence can be shared out beforehand.
	steps    func(*repro.Repro) int
	carryOut func(context.Context, *attempter) error
	tools    []repro.Need // that it uses if they are there, and that an installed toolkit therefore includes
}

var plans = map[repro.RunKind]plan{
	repro.OrdinaryRun: {name: "timeline", steps: timelineSteps, carryOut: recordTimeline},
	repro.DiagnosisRun: {
		name: "diagnosis", steps: diagnosisSteps, carryOut: diagnoseBug, tools: []repro.Need{"cmd:compute-sanitizer"},
	},
	repro.ShrinkRun: {name: "search", steps: func(*repro.Repro) int { return 0 }, carryOut: shrinkRepro},
}

// Kinds lists the kinds of run that this runner can do, repro.OrdinaryRun first.
func Kinds() []repro.RunKind { return slices.Sorted(maps.Keys(plans)) }

func planFor(kind repro.RunKind) (plan, error) {
	found, known := plans[kind]
	if !known {
		message := fmt.Sprintf("this version of gpurepro cannot do a run of the kind %q; update it", kind)
		return plan{}, &repro.Problem{Message: message}
	}
	return found, nil
}
