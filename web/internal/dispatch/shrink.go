package dispatch

import (
	"slices"

	"gpurepro/repro"
	"gpurepro/store"
)

// CanShrink reports whether a connected seat that a request would accept could shrink a report.
func (d *Dispatcher) CanShrink(report store.Report, request store.Request) bool {
	entry := store.Entry{Report: report}
	entry.Run.WantAgent, entry.Run.WantConfiguration = request.Agent, request.Configuration
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(d.seats(), func(s *seat) bool {
		return s.wantedBy(&entry) && s.whyUnfit(&report, repro.ShrinkRun) == "" && s.whySwitchedOff() == ""
	})
}
