package runner

import (
	"context"
	"maps"
	"slices"

	"gpurepro/repro"
)

// A plan is what one kind of run does once its verdict is settled.
type plan struct {
	name    string // of what it makes, as in "The timeline is incomplete"
	proceed func(*run, context.Context) error
}

var plans = map[repro.RunKind]plan{
	repro.OrdinaryRun:  {name: "timeline", proceed: (*run).traceCases},
	repro.DiagnosisRun: {name: "diagnosis", proceed: (*run).diagnose},
}

// Kinds lists the kinds of run that this runner can do, repro.OrdinaryRun first.
func Kinds() []repro.RunKind { return slices.Sorted(maps.Keys(plans)) }
