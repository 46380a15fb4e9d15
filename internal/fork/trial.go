package fork

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gpurepro/internal/chance"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

const (
	// recent is how long before a trial a run of the original may have ended, and still count in it.
	recent = 2 * time.Minute
	// maxRuns bounds what a trial spends on each side.
	maxRuns = 20
	// maxTries is how often in a row an original may be clean where it has shown its bug, before a trial gives up.
	maxTries = 5
)

// A trial sets a fork beside its original on one machine, at one time. Each run that somebody asks for begins one.
// Equal configurations are not enough, since a bug may depend on what they leave out.
type trial struct {
	change   Change
	first    Run
	fork     []Run // the first, and those that followed it up
	original []Run // those that followed it up, and any others there at the time

	// These are as in Runs.
	shownIn          []string
	originalRejected bool

	tries      int  // how often in a row the original may be clean
	worksThere bool // the original has run there without failing, at any time
}

func newTrial(change Change, first Run, runs Runs) trial {
	t := trial{change: change, first: first, shownIn: runs.ShownIn, originalRejected: runs.OriginalRejected, tries: 1}
	end := first.Ended
	for _, run := range slices.Concat(runs.Fork, runs.Original) {
		if run.Trial == first.ID && run.Ended.After(end) {
			end = run.Ended
		}
	}
	for _, run := range runs.Fork {
		if (run.ID == first.ID || run.Trial == first.ID) && !run.Retried {
			t.fork = append(t.fork, run)
		}
	}
	for _, run := range runs.Original {
		there := run.Distrusted == "" && isJudged(run) && samePlace(run, first)
		atTheTime := run.Ended.After(first.Started.Add(-recent)) && !run.Ended.After(end)
		if run.Trial == first.ID && !run.Retried || there && atTheTime && t.otherSoftware(run, first) == "" {
			t.original = append(t.original, run)
		}
		t.worksThere = t.worksThere || there
		if run.Verdict == repro.Intermittent || there && run.Verdict.ShowedBug() {
			t.tries = maxTries
		}
	}
	return t
}

func isJudged(run Run) bool { return run.Verdict.ShowedBug() || run.Verdict == repro.NotReproduced }

func samePlace(a, b Run) bool {
	return a.AgentID == b.AgentID && a.Machine != nil && b.Machine != nil &&
		a.Machine.Configuration() == b.Machine.Configuration()
}

func (t trial) judge() (Result, *Step) {
	if result, decided := t.judgeEachRun(); decided {
		return result, nil
	}
	// The bug may have gone away by itself, so the original's latest run must show it.
	cleanRuns := 0
	for cleanRuns < len(t.original) && !t.original[len(t.original)-1-cleanRuns].Verdict.ShowedBug() {
		cleanRuns++
	}
	if cleanRuns >= t.tries {
		return t.result(Untested, t.first, t.original[len(t.original)-1],
			"The original does not show the bug on %s now, so a clean run there proves nothing. "+
				"Run this again while a machine that shows it is connected.", t.machine()), nil
	}
	if cleanRuns > 0 || len(t.original) == 0 {
		return t.ask(Step{Original: true})
	}
	latest, weakest := t.original[len(t.original)-1], weakestEvidence(t.original, t.fork)
	switch {
	case weakest.miss() <= chance.Tolerated:
		return t.proof(latest, weakest), nil
	case len(t.fork) >= maxRuns:
		return t.result(Untested, t.first, latest,
			"%s That leaves a %.0f%% chance of having missed so rare a bug. Give the original a higher repeat.",
			weakest.describe(t.machine()), 100*weakest.miss()), nil
	}
	// A run of either side lowers the chance of a miss, so they take turns.
	return t.ask(Step{Original: len(t.original) < len(t.fork)})
}

func (t trial) ask(step Step) (Result, *Step) {
	if step.Original && t.originalRejected {
		return t.result(Untested, t.first, Run{},
			"A member rejected the original, so it cannot be run beside this fork."), nil
	}
	step.Trial = t.first.ID
	return t.testing(step.describe(t)), &step
}

// judgeEachRun decides unless it takes more of the original's runs, or only a count of attempts, to do so.
func (t trial) judgeEachRun() (_ Result, decided bool) {
	for _, run := range t.fork {
		switch failure := describeFailure(run); {
		case run.Distrusted != "":
			return t.result(Untested, run, Run{}, "%s", run.Distrusted), true
		case run.State == repro.AwaitingApproval:
			return t.testing("It waits for a member to approve the code."), true
		case !run.State.Ended() && run.Trial == "":
			return t.testing("Its run has not ended."), true
		case !run.State.Ended():
			return t.testing(Step{}.describe(t)), true
		case failure != "" && !run.Verdict.ShowedBug() && !t.worksThere:
			// The machine may be at fault, which a run of the original will tell.
		case failure != "":
			return t.result(NotAFix, run, Run{}, "On %s, %s", t.machine(), failure), true
		case run.Verdict != repro.NotReproduced:
			return t.result(Untested, run, Run{}, "Its run %s", describeNoVerdict(run)), true
		}
	}
	for _, run := range t.original {
		if run.State == repro.AwaitingApproval {
			return t.testing("It waits for a member to approve the original, which has to run on " +
				t.machine() + " too."), true
		}
		if !run.State.Ended() {
			return t.testing(Step{Original: true}.describe(t)), true
		}
		if !isJudged(run) {
			return t.result(Untested, t.first, run, "The original's run on %s %s",
				t.machine(), describeNoVerdict(run)), true
		}
		for _, own := range t.fork {
			if other := t.otherSoftware(run, own); other != "" {
				return t.result(Untested, own, run, "It did not run on the same software as the original: %s.", other),
					true
			}
		}
	}
	return Result{}, false
}

func (t trial) proof(original Run, weakest evidence) Result {
	result := t.result(Fix, t.first, original, "%s", weakest.describe(t.machine()))
	if t.change.Kind == Packages {
		result.Outcome, result.With = Gone, newSoftware(original, t.first)
	}
	for _, c := range t.first.Cases {
		if caseOf(original, c.Name).Works && c.Outcome != repro.Clean {
			result.Warnings = append(result.Warnings, "The workaround "+c.Name+" worked, and is no longer clean.")
		}
	}
	untested := slices.DeleteFunc(slices.Clone(t.shownIn), func(name string) bool {
		return slices.ContainsFunc(t.original, func(run Run) bool { return caseOf(run, name).Shown > 0 })
	})
	if len(untested) > 0 {
		result.Warnings = append(result.Warnings, "The original has shown the bug in "+words.List(untested)+
			" before, but not in this test, so it may still be there.")
	}
	// A warning of any run may mean that the symptom only changed its wording.
	if i := slices.IndexFunc(t.fork, func(run Run) bool { return len(run.Warnings) > 0 }); i >= 0 {
		result.Warnings = append(result.Warnings, t.fork[i].Warnings[0])
	}
	return result
}

func (t trial) result(outcome Outcome, own, original Run, format string, args ...any) Result {
	return Result{Outcome: outcome, Reason: fmt.Sprintf(format, args...), Run: own.ID, OriginalRun: original.ID}
}

func (t trial) testing(reason string) Result { return Result{Outcome: Testing, Reason: reason} }

func (t trial) machine() string { return "the machine “" + t.first.Agent + "”" }

func (s Step) describe(t trial) string {
	if s.Original {
		return "The original is run on " + t.machine() + " too, to see that it shows the bug there."
	}
	return "It is clean so far, and is run again on " + t.machine() + " to rule out luck."
}

func describeNoVerdict(run Run) string {
	return fmt.Sprintf("ended as %s. %s", cmp.Or(string(run.Verdict), string(run.State)), run.Reason)
}
