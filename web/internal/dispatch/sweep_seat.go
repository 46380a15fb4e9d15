package dispatch

import (
	"slices"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/store"
)

// whyNotFor says why a seat can take no point of a sweep, whatever its value. It needs d.mu.
func (s *seat) whyNotFor(plan sweep.Plan, swept store.Report) string {
	point := swept
	point.Features = slices.Clone(swept.Features)
	if plan.NeedsReleases() {
		point.Features = append(point.Features, repro.FeatureVersions)
	}
	switch {
	case plan.Kind == sweep.Toolkit:
		point.Features = append(point.Features, repro.FeatureToolkit)
	case !plan.Kind.IsParam(): // Its manifest changes, so it is no preset.
		point.Features = append(point.Features, repro.Feature(plan.Kind.Source()))
		point.Hash, point.Preset = "", ""
	}
	if reason := s.whyUnfit(&point, repro.OrdinaryRun); reason != "" {
		return reason
	}
	return s.whySwitchedOff()
}

// withoutCUDANeeds is for a run that names its toolkit, so that the seat's own is no matter. The agent
// declines one that it cannot get, or that the needs rule out.
func withoutCUDANeeds(report store.Report) *store.Report {
	report.Needs = slices.DeleteFunc(slices.Clone(report.Needs), func(n repro.Need) bool {
		kind, _ := n.Split()
		return kind == string(repro.NeedCUDA)
	})
	return &report
}

// bestSeat picks the connected seat for a sweep, if one fits. It also says whether its configuration has run
// the report, and so is known to have what only a probe can find.
func (d *Dispatcher) bestSeat(s store.Sweep, swept store.Report, standings []store.Run) (best *seat, tried bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	bestRank := -1
	for _, candidate := range d.seats() {
		if rank := candidate.rank(standings); rank > bestRank && candidate.whyNotFor(s.Plan, swept) == "" {
			best, bestRank = candidate, rank
		}
	}
	return best, bestRank > 0
}

// rank is highest for the very machine on which the report showed the bug.
func (s *seat) rank(standings []store.Run) int {
	rank := 0
	for _, run := range standings {
		sameConfiguration := run.Machine != nil && run.Machine.Configuration() == s.configuration
		sameAgent := run.AgentID == s.link.holder.agent
		switch {
		case run.Verdict.ShowedBug() && sameConfiguration && sameAgent:
			rank = max(rank, 3)
		case run.Verdict.ShowedBug() && (sameConfiguration || sameAgent):
			rank = max(rank, 2)
		case run.Verdict != repro.Unsupported && sameConfiguration:
			rank = max(rank, 1)
		}
	}
	return rank
}

// whyRefused is empty unless some seat could run the sweep, and all such seats refuse this point for good.
func (d *Dispatcher) whyRefused(s store.Sweep, swept store.Report, point *store.Entry) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.waiting[point.Run.ID].expiring { // Until the queue has been matched, a decline may be for the last point.
		return ""
	}
	var refusals []seatObstacle
	for _, candidate := range d.seats() {
		if !candidate.wantedBy(point) || candidate.whyNotFor(s.Plan, swept) != "" {
			continue
		}
		found := candidate.obstacleTo(point)
		if found.reason == "" || found.temporary {
			return ""
		}
		refusals = append(refusals, seatObstacle{seat: candidate, obstacle: found})
	}
	if len(refusals) == 0 {
		return ""
	}
	return describeObstacles(refusals)
}
