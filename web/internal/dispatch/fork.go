package dispatch

import "gpurepro/store"

// SeatBeside finds the connected seat that fits a report and is most like those of some runs: the very machine
// of one, or else its configuration. The values are those of a store.Request, and empty if there is no such seat.
func (d *Dispatcher) SeatBeside(report store.Report, runs []store.Run) (agentID, configuration string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, sameAgent := range []bool{true, false} {
		for _, run := range runs {
			for _, s := range d.seats() {
				alike := run.Machine != nil && run.Machine.Configuration() == s.configuration
				if alike && (!sameAgent || run.AgentID == s.link.holder.agent) && s.fits(&report) {
					return s.link.holder.agent, s.configuration
				}
			}
		}
	}
	return "", ""
}
