package fork

import (
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/chance"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

// evidence counts one bug case's attempts.
type evidence struct {
	shown, notShown int // the original's
	clean           int // the fork's
}

func (e evidence) miss() float64 { return chance.OfMiss(e.clean, e.shown, e.notShown) }

func (e evidence) describe(machine string) string {
	return fmt.Sprintf("On %s, the original showed the bug in %d of %d attempts, and this fork in 0 of %d.",
		machine, e.shown, e.shown+e.notShown, e.clean)
}

// weakestEvidence is that of the case whose bug is most easily missed, since a fix must hold for every case.
// One of the original's runs must have shown the bug.
func weakestEvidence(original, fork []Run) (weakest evidence) {
	for _, c := range original[0].Cases {
		var e evidence
		for _, run := range original {
			tally := caseOf(run, c.Name).Tally
			e.shown, e.notShown = e.shown+tally.Shown, e.notShown+len(tally.Attempts)-tally.Shown
		}
		for _, run := range fork {
			e.clean += len(caseOf(run, c.Name).Attempts)
		}
		if c.Role == repro.Bug && e.shown > 0 && (weakest.shown == 0 || e.miss() > weakest.miss()) {
			weakest = e
		}
	}
	return weakest
}

func caseOf(run Run, name string) repro.CaseResult {
	if i := slices.IndexFunc(run.Cases, func(c repro.CaseResult) bool { return c.Name == name }); i >= 0 {
		return run.Cases[i]
	}
	return repro.CaseResult{}
}

// describeFailure is empty unless a fork's run shows the bug, or that something else is broken.
func describeFailure(run Run) string {
	if run.Verdict != repro.Inconclusive && !run.Verdict.ShowedBug() {
		return ""
	}
	var failures []string
	for _, c := range run.Cases {
		attempt, _ := c.Deciding()
		switch {
		case c.Role == repro.Bug && c.Shown > 0 && run.Verdict.ShowedBug():
			return fmt.Sprintf("the bug still shows in %s (%d of %d attempts).", c.Name, c.Shown, len(c.Attempts))
		case c.Role == repro.Workaround:
		case c.Outcome == repro.Failed && c.Role == repro.Bug:
			failures = append(failures, fmt.Sprintf("%s fails in another way (%s)", c.Name, attempt.Ending))
		case c.Outcome == repro.Failed:
			failures = append(failures, fmt.Sprintf("the control %s fails (%s)", c.Name, attempt.Ending))
		case c.Outcome == repro.Symptomatic && c.Role == repro.Control:
			failures = append(failures, "the control "+c.Name+" shows the symptom")
		}
	}
	if len(failures) == 0 {
		return ""
	}
	return words.List(failures[:min(len(failures), 2)]) + "."
}

// otherSoftware names a difference between two runs that the fork did not ask for. A library that only one of them
// was seen to load is none, since a short program is sampled by chance.
func (t trial) otherSoftware(original, fork Run) string {
	if !samePlace(original, fork) {
		return "the machine's configuration changed between the runs"
	}
	if t.change.Kind == Packages {
		return ""
	}
	differs := func(name, own, other string) string { return fmt.Sprintf("%s %s, not %s", name, own, other) }
	if own, other := fork.Machine.Toolkit, original.Machine.Toolkit; own != other {
		return differs("CUDA", own, other)
	}
	if own, other := fork.Machine.Compiler, original.Machine.Compiler; own != other {
		return differs("the compiler", own, other)
	}
	for _, c := range fork.Cases {
		for _, own := range c.Software {
			for _, other := range caseOf(original, c.Name).Software {
				if strings.EqualFold(own.Name, other.Name) && own.Version != other.Version {
					return differs(own.Name, own.Version, other.Version)
				}
			}
		}
	}
	if fork.Setup() != original.Setup() {
		return "their drivers or packages differ"
	}
	return ""
}

// newSoftware lists what the fork's bug cases declare, and the original's did not run on.
func newSoftware(original, fork Run) (added []repro.Software) {
	for _, c := range fork.Cases {
		for _, s := range c.DeclaredSoftware() {
			known := slices.Contains(caseOf(original, c.Name).Software, s) || slices.Contains(added, s)
			if c.Role == repro.Bug && !known {
				added = append(added, s)
			}
		}
	}
	return added
}
