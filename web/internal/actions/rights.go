package actions

import (
	"slices"

	"gpurepro/repro/presets"
	"gpurepro/store"
)

// This file says who may do what, for the actions and for pages that choose their buttons. Whether
// the state of a report or run allows an action is for that action to check. Anyone may submit.

// MayUpload reports whether the caller may add a saved result.
func (c Caller) MayUpload() bool { return c.Is(MemberRole) }

// MayApprove reports whether the caller may let a visitor's code run.
func (c Caller) MayApprove() bool { return c.Is(MemberRole) }

// MayWatch reports whether the caller may have reports run on configurations that newly appear.
func (c Caller) MayWatch() bool { return c.Is(MemberRole) }

// MayPickSymptom reports whether the caller may give the report a symptom from its run's output.
func (c Caller) MayPickSymptom(report store.Report) bool { return c.Wrote(report) || c.Is(MemberRole) }

// MayConfirmFix reports whether the caller may have a report lead with one of its forks.
func (c Caller) MayConfirmFix(report store.Report) bool { return c.Wrote(report) || c.Is(MemberRole) }

// MayDelete reports whether the caller may delete the report.
func (c Caller) MayDelete(report store.Report) bool { return c.Wrote(report) || c.Is(AdminRole) }

// MayRerun reports whether the caller may run the report once more. Visitors may rerun only presets.
func (c Caller) MayRerun(report store.Report) bool {
	if c.Is(MemberRole) {
		return true
	}
	_, err := presets.Named(report.Preset)
	return err == nil
}

// MayRunOnOwnMachine reports whether the caller may run the report on a machine of theirs. A smaller report's
// code is an agent's, and not its owner's.
func (c Caller) MayRunOnOwnMachine(report store.Report) bool {
	if !c.SignedIn() || report.SweepID != "" {
		return false
	}
	ownCode := c.ID == report.OwnerID && report.ShrunkFrom == ""
	return ownCode || report.Listed() || report.Approved && c.Is(MemberRole)
}

// MayRunEverywhere reports whether the caller may run a report on every configuration at once.
func (c Caller) MayRunEverywhere() bool { return c.Is(MemberRole) }

// MayDiagnose reports whether the caller may have a bug tried under each suspect.
func (c Caller) MayDiagnose() bool { return c.Is(MemberRole) }

// MayShrink reports whether the caller may have a machine search for a smaller repro.
func (c Caller) MayShrink() bool { return c.Is(MemberRole) }

// MaySweep reports whether the caller may run a report over versions or values.
func (c Caller) MaySweep() bool { return c.Is(MemberRole) }

// MayCancel reports whether the caller may cancel the report's runs and sweeps.
func (c Caller) MayCancel(report store.Report) bool { return c.Wrote(report) || c.Is(MemberRole) }

// MayCancelRun reports whether the caller may cancel one run, as they may any that they asked for.
func (c Caller) MayCancelRun(report store.Report, run store.Run) bool {
	return c.MayCancel(report) || run.AskedBy(c.ID) ||
		slices.Contains(c.ManagedRuns, run.ID) || slices.Contains(c.ManagedRuns, run.RetryOf)
}

// MayList reports whether lists show the agent to the caller. Nobody has reviewed a contributor's names.
func (c Caller) MayList(agent store.Agent) bool { return !agent.Contributor || c.MayRevoke(agent) }

// MayRegisterAgent reports whether the caller may add a machine.
func (c Caller) MayRegisterAgent() bool { return c.Is(ContributorRole) }

// MayConfigure reports whether the caller may change the agent's settings. An administrator may not,
// since the settings protect the machine's owner.
func (c Caller) MayConfigure(agent store.Agent) bool { return c.Owns(agent) }

// MayRevoke reports whether the caller may end the agent's token.
func (c Caller) MayRevoke(agent store.Agent) bool { return c.Owns(agent) || c.Is(AdminRole) }
