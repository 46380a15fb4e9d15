package dispatch

import (
	"gpurepro/internal/awake"
	"gpurepro/store"
)

// IsSilent reports whether the process that holds a running run has lost its link, or has been quiet for so long that
// it seems to have.
func (d *Dispatcher) IsSilent(run store.Run) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	l := d.links[holderOf(run)]
	return l == nil || awake.Since(l.conn.LastHeard()) > max(3*d.Heartbeat, d.LostAfter/4)
}

// announceSilences tells those who follow a run when its machine falls silent, and when it is heard again.
func (r *reaper) announceSilences(running []store.Entry) {
	before := r.silent
	r.silent = map[string]bool{}
	for _, entry := range running {
		id := entry.Run.ID
		r.silent[id] = r.IsSilent(entry.Run)
		// A page may have seen either answer before the first look at its run.
		if was, known := before[id]; !known || was != r.silent[id] {
			r.announce(id)
		}
	}
}
