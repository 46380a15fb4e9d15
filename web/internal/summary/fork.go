package summary

import (
	"gpurepro/internal/fork"
	"gpurepro/internal/sourcediff"
	"gpurepro/store"
)

// A Fork is a fork's result, with the change that must stand beside it.
type Fork struct {
	fork.Result
	Report, Original store.Report
	Diff             sourcediff.Diff
}

// Forks are a report's ties to its original and to its own forks.
type Forks struct {
	Own    *Fork // nil unless the report is a fork
	Fix    *Fork // the confirmed fork that the report leads with, if any
	Listed []store.Entry
}

// Version changes whenever a preview would, so that an address with it is not answered from a forum's cache.
func (f Forks) Version() (version string) {
	if f.Own != nil {
		version = string(f.Own.Outcome)
	}
	if f.Fix != nil {
		version += "-" + f.Fix.Report.ID
	}
	return version
}

// ConfirmedFix finds the fork that its original leads with: the newest confirmed one, a fix before other packages.
func ConfirmedFix(forks []store.Entry) (_ store.Report, found bool) {
	for _, outcome := range []fork.Outcome{fork.Fix, fork.Gone} {
		for _, e := range forks {
			if e.Report.ConfirmedBy != "" && e.Report.Fork.Outcome == outcome {
				return e.Report, true
			}
		}
	}
	return store.Report{}, false
}
