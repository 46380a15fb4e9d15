package dispatch

import "gpurepro/store"

// SeatBeside finds the connected seat that fits a report and is most like those of some runs: the very machine
// of one, or else its configuration and software. The values are for a store.Request, and empty with no such seat.
func (d *Dispatcher) SeatBeside(report store.Report, runs []store.Run) (agentID, configuration string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, sameAgent := range []bool{true, false} {
		for _, run := range runs {
			for _, s := range d.seats() {
				alike := run.Machine != nil && run.Machine.Configuration() == s.configuration
				if sameAgent {
					alike = alike && run.AgentID == s.link.holder.agent
				} else if run.SeatSetup != "" {
					alike = run.SeatSetup == s.setupFor(&report)
				}
				if alike && s.fits(&report) {
					return s.link.holder.agent, s.configuration
				}
			}
		}
	}
	return "", ""
}
