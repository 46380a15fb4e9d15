package fork

import (
	"slices"
	"time"

	"gpurepro/repro"
)

// A Run is one of a fork's or of its original's.
type Run struct {
	repro.Result
	// Trial is set on a run that Judge asked for, to the id of the fork's run that it follows up.
	Trial string
	// Distrusted, if set, says why the run can neither prove nor disprove a fix.
	Distrusted string
	Retried    bool // it was lost or its machine failed, and another run took its place

	AgentID, Agent string
	Started, Ended time.Time
}

// Runs are the evidence, each list oldest first.
type Runs struct {
	Fork, Original []Run
	// ShownIn names the original's cases that have shown its bug anywhere, in these runs or others.
	ShownIn []string
	// OriginalRejected says that a member has refused the original's code, which a smaller report's can be.
	OriginalRejected bool
}

// A Step asks for one more run, on the machine and configuration of the run that began its trial.
type Step struct {
	Trial    string
	Original bool // it is a run of the original, and not of the fork
}

// Judge says what a fork means so far, and which runs should be queued now.
func Judge(change Change, runs Runs) (Result, []Step) {
	result, steps := judge(change, runs)
	result.Headline = result.headline()
	if result.Outcome.Removes() {
		result.Warnings = slices.Concat(change.Warnings, uncountedSymptom(runs.Fork), result.Warnings)
	}
	return result, steps
}

// uncountedSymptom warns of a run that showed the symptom and yet disproves nothing, such as one that was cancelled.
// Otherwise a fork could be run again until it is lucky.
func uncountedSymptom(runs []Run) []string {
	showed := func(c repro.CaseResult) bool { return c.Role == repro.Bug && c.Shown > 0 }
	for _, run := range runs {
		if slices.ContainsFunc(run.Cases, showed) {
			return []string{"Its run " + run.ID + " showed the symptom. That run does not count, " +
				"but the bug may still be there."}
		}
	}
	return nil
}

func judge(change Change, runs Runs) (Result, []Step) {
	switch {
	case change.Kind == Nothing:
		return Result{Outcome: Unchanged, Reason: "Nothing that decides a verdict differs from the original."}, nil
	case change.Kind == Rules:
		reason := "It changes " + change.Rules + ", so its verdict does not say whether the original's bug is fixed."
		return Result{Outcome: Variant, Reason: reason}, nil
	case len(runs.ShownIn) == 0:
		return Result{Outcome: Variant, Reason: "The original had not shown its bug, so there was nothing to fix."}, nil
	}
	// A failure anywhere outweighs a proof, and a proof makes further runs needless.
	weight := map[Outcome]int{Untested: 1, Testing: 2, Fix: 3, Gone: 3, NotAFix: 4}
	best := Result{Outcome: Untested, Reason: "It has no run."}
	var steps []Step
	for _, first := range runs.Fork {
		if first.Trial != "" || first.Retried {
			continue
		}
		result, next := newTrial(change, first, runs).judge()
		if weight[result.Outcome] > weight[best.Outcome] || best.Outcome == Untested {
			best = result
		}
		if next != nil {
			steps = append(steps, *next)
		}
	}
	if best.Outcome != Testing {
		return best, nil
	}
	return best, steps
}
