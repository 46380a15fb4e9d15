// Package memory sums up a step's /proc snapshots, process by process.
package memory

import (
	"cmp"
	"slices"
	"time"

	"gpurepro/repro"
)

// A Process is the snapshots of one process, in order, with times counted from its step's beginning.
type Process struct {
	ID        int
	Name      string // the latest, since exec changes it
	Snapshots []repro.Snapshot

	AddressSpace, Resident, GPUMemory repro.Size // each at its highest
	Threads                           int
}

// Processes returns the step's processes in the order of their appearance. Past the limit, it keeps
// the first, then those found hanging, then those with the most resident memory, and counts the rest.
func Processes(step *repro.Step, limit int) (processes []*Process, others int) {
	snapshots := slices.Clone(step.Snapshots)
	slices.SortStableFunc(snapshots, func(a, b repro.Snapshot) int { return cmp.Compare(a.Time, b.Time) })
	byID := map[int]*Process{}
	for _, s := range snapshots {
		p := byID[s.Process]
		if p == nil {
			p = &Process{ID: s.Process}
			byID[s.Process], processes = p, append(processes, p)
		}
		s.Time = max(s.Time, step.Began) - step.Began
		p.Name, p.Snapshots = s.Name, append(p.Snapshots, s)
		p.AddressSpace, p.Resident = max(p.AddressSpace, s.VmPeak, s.VmSize), max(p.Resident, s.VmHWM, s.VmRSS)
		p.GPUMemory, p.Threads = max(p.GPUMemory, s.GPUMemory), max(p.Threads, s.Threads)
	}
	if len(processes) > limit {
		others = len(processes) - limit
		slices.SortStableFunc(processes[1:], func(a, b *Process) int {
			hungFirst := cmp.Compare(min(len(b.HungThreads()), 1), min(len(a.HungThreads()), 1))
			return cmp.Or(hungFirst, cmp.Compare(b.Resident, a.Resident))
		})
		processes = processes[:limit]
		slices.SortStableFunc(processes, func(a, b *Process) int {
			return cmp.Compare(a.Snapshots[0].Time, b.Snapshots[0].Time)
		})
	}
	return processes, others
}

// LastSampled is when the figures were last true. A process may grow, unseen, after that.
func (p *Process) LastSampled() time.Duration { return p.Snapshots[len(p.Snapshots)-1].Time }
