package dispatch

import (
	"cmp"
	"slices"

	"gpurepro/store"
)

// maxSkipped bounds the names that are stored with each run.
const maxSkipped = 20

// Skipped says which of the members' agents get no run of their own when a report runs on each of its Setups, and why.
// Connected ones come first.
func (d *Dispatcher) Skipped(report store.Report, setups []string, agents []store.Agent) []store.SkippedAgent {
	d.mu.Lock()
	defer d.mu.Unlock()
	reasons, chosen := map[string]string{}, map[string]bool{} // by the agent's id
	firstWith := map[string]string{}                          // the name of an agent, by setup
	for _, s := range d.seats() {
		agent, setup := s.link.agent, s.setupFor(&report)
		reason := s.whyLeftOut(&report)
		switch {
		case reason != "":
		case !slices.Contains(setups, setup):
			reason = "is not known to have the Python modules, which a machine like it has"
		case firstWith[setup] != "":
			reason = "has the same configuration as “" + firstWith[setup] + "”, and one of them takes the run"
		default:
			firstWith[setup], chosen[agent.ID] = agent.Name, true
		}
		reasons[agent.ID] = cmp.Or(reasons[agent.ID], reason)
	}
	var connected, absent []store.SkippedAgent
	for _, agent := range agents {
		switch reason := reasons[agent.ID]; {
		case chosen[agent.ID] || agent.Contributor:
		case reason != "":
			connected = append(connected, store.SkippedAgent{Name: agent.Name, Reason: reason})
		default:
			absent = append(absent, store.SkippedAgent{Name: agent.Name, Reason: "is not connected"})
		}
	}
	skipped := append(connected, absent...)
	return skipped[:min(len(skipped), maxSkipped)]
}
