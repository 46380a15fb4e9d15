package views

import (
	"slices"

	"gpurepro/internal/fork"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/summary"
)

// maxListedForks is how many forks a report's page lists. The API has more.
const maxListedForks = 20

// Forking is what a report's page says of forks and drafts.
type Forking struct {
	summary.Forks
	Successor string // the report that this draft is folded under
	Viewer    actions.Caller
}

// PatchPath is the address of a fork's change.
func PatchPath(reportID string) string { return "/r/" + reportID + "/fix.patch" }

func confirmPath(report store.Report) string {
	return "/r/" + report.Original + "/forks/" + report.ID + "/confirm"
}

func forkAppearance(r fork.Result) appearance {
	a := appearance{label: safeTextUpTo(r.Label(), 40), tone: "neutral", icon: ringIcon}
	switch {
	case r.Outcome.Removes() && len(r.Warnings) > 0:
		a.tone, a.icon = "warn", questionIcon
	case r.Outcome.Removes():
		a.tone, a.icon = "good", checkIcon
	case r.Outcome == fork.NotAFix:
		a.tone, a.icon = "bad", crossIcon
	case r.Outcome == fork.Untested:
		a.icon = questionIcon
	case r.Outcome == fork.Testing:
		a.tone, a.icon = "busy", spinnerIcon
	}
	return a
}

// isFixAttempt reports whether a report is known by what it does to its original's bug, and not by its verdict.
func isFixAttempt(report store.Report) bool {
	return report.Fork != nil && report.Fork.Outcome.IsAttempt()
}

// hasUnconfirmedFix reports whether a fork has removed the bug, while none is confirmed.
func (f Forking) hasUnconfirmedFix() bool {
	removes := func(e store.Entry) bool { return e.Report.Fork.Outcome.Removes() }
	return f.Fix == nil && slices.ContainsFunc(f.Listed, removes)
}
