// Package sample watches a tree of processes through /proc, from outside its sandbox.
package sample

import (
	"maps"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/proctree"
)

const (
	// The wait between samples starts at firstInterval, so that short programs are seen too, and doubles
	// up to interval. Where sampling is costly it grows to maxInterval, which bounds how late a limit is noticed.
	firstInterval = 4 * time.Millisecond
	interval      = 50 * time.Millisecond
	maxInterval   = 250 * time.Millisecond
	// After longStep the wait is doubled once more, which halves what a long attempt costs the machine.
	longStep = 5 * time.Second
	// Sampling, and taking details, may each use 1/timeShare of the step's time.
	timeShare = 100
	// detailAllowance is the time that details may take on top of that, so that a short program gets some.
	detailAllowance = 20 * time.Millisecond
	// detailCost is how many snapshots of the budget a detailed one counts as.
	detailCost = 5
	// maxBatch is the most snapshots in one event, which keeps it well within an event's size limit.
	maxBatch = 500
)

// A Command is what is known of a running command beyond what /proc says of its processes.
type Command interface {
	Supervisor() int // the id of the processes' ancestor, which is not sampled
	IsShell(id int) bool
	SharedMemory() repro.Size
	SystemVMemory() repro.Size
}

// A Sampler takes the snapshots of one step. Its methods are for one goroutine.
type Sampler struct {
	Command   Command
	Sandboxed bool // the processes have other ids in their own namespace
	Budget    int  // how many snapshots may still be sent
	Now       func() time.Duration
	Redact    func(string) string
	Send      func([]repro.Snapshot)
	Loads     *LoadWatch // may be nil

	MaxTasks  int
	MaxMemory repro.Size

	root       int
	began      time.Duration
	wait       time.Duration
	detailTime time.Duration
	throttle   throttle
	processes  map[int]*process
	libraries  map[string]bool
	running    map[int]bool       // the processes of the latest sample
	gpuMemory  map[int]repro.Size // the latest known, by process id
	peaks      map[repro.MemoryKind]peak
}

type process struct {
	latest, sent repro.Snapshot
	detailed     status // when its detail was last taken
}

// Excess says which limit a tree of processes has passed, if any.
type Excess int

// The limits.
const (
	WithinLimits Excess = iota
	TooManyTasks
	TooMuchMemory
)

// Wait says how long to wait for the next Sample.
func (s *Sampler) Wait() time.Duration { return max(s.wait, firstInterval) }

// Sample sends a snapshot of each process that changed.
func (s *Sampler) Sample() Excess { return s.sample(false) }

// SampleHang sends a full snapshot of each process, with the state of its threads.
func (s *Sampler) SampleHang() Excess { return s.sample(true) }

func (s *Sampler) sample(hung bool) Excess {
	started := s.Now()
	if s.processes == nil {
		s.root, s.began = s.Command.Supervisor(), started
		s.throttle = throttle{slowBelow: s.Budget / 2}
		s.processes, s.libraries = map[int]*process{}, map[string]bool{}
		s.running, s.peaks = map[int]bool{}, map[repro.MemoryKind]peak{}
	}
	spent := startMeter()
	tree, excess := s.readTree()
	s.notePeaks(tree, started)
	usual := interval
	if started-s.began > longStep {
		usual *= 2
	}
	s.wait = max(min(2*s.Wait(), usual), min(spent()*timeShare, maxInterval))
	s.Loads.noteSample(tree)
	if !hung && excess == WithinLimits && !s.throttle.due(s.Budget) {
		return excess
	}

	var batch []repro.Snapshot
	known := s.processes
	s.processes = make(map[int]*process, len(tree))
	for _, found := range tree {
		p := known[found.id]
		delete(known, found.id)
		if p == nil {
			p = &process{}
		}
		s.processes[found.id] = p
		p.latest = found.snapshot(started)
		p.latest.Name, p.latest.GPUMemory = s.Redact(p.latest.Name), s.gpuMemory[found.id]
		snapshot := p.latest
		hasTime := s.detailTime < detailAllowance+(started-s.began)/timeShare
		if s.Budget >= detailCost && (hung || hasTime && found.differsMuch(p.detailed)) {
			snapshot.Detail, p.detailed = s.detail(found, hung), found
		}
		if snapshot.Detail != nil || changed(p.sent, p.latest) {
			batch = s.appendWithinBudget(batch, snapshot)
			p.sent = p.latest
		}
	}
	s.send(s.appendFinal(batch, known))
	return excess
}

func changed(a, b repro.Snapshot) bool {
	a.Time = b.Time
	return a != b
}

func (s *Sampler) readTree() ([]status, Excess) {
	if s.root == 0 {
		return nil, WithinLimits
	}
	var tree []status
	tasks := 0
	ownIDs := map[int]int{s.root: 1}
	for id := range proctree.Descendants(s.root) {
		found := readProcess(id, s.Sandboxed)
		tasks += found.threads
		if tasks > s.MaxTasks {
			return tree, TooManyTasks
		}
		ownIDs[id] = found.ownID
		if found.size > 0 { // a process that is exiting has no memory
			found.parent = ownIDs[found.parent]
			tree = append(tree, found)
		}
	}
	if s.overMemoryLimit(tree) {
		return tree, TooMuchMemory
	}
	return tree, WithinLimits
}

func (s *Sampler) detail(of status, hung bool) *repro.ProcessDetail {
	spent := startMeter()
	detail, libraries := readDetail(of, s.Redact)
	if hung {
		detail.Threads = readThreads(of.id, s.Sandboxed, s.Redact)
	}
	for _, name := range libraries {
		if len(s.libraries) < maxLibraries {
			s.libraries[name] = true
		}
	}
	s.detailTime += spent()
	if len(detail.Mappings) == 0 && !hung {
		return nil // it ended meanwhile, or hides its memory
	}
	return detail
}

// appendFinal adds the last sample of each process that has gone, if it was left unsent for being unchanged.
// It shows how long the figures lasted.
func (s *Sampler) appendFinal(batch []repro.Snapshot, gone map[int]*process) []repro.Snapshot {
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		if p := gone[id]; p.sent.Time != p.latest.Time {
			batch = s.appendWithinBudget(batch, p.latest)
		}
	}
	return batch
}

// appendWithinBudget adds a snapshot to the batch and charges for it, unless the budget is spent.
func (s *Sampler) appendWithinBudget(batch []repro.Snapshot, snapshot repro.Snapshot) []repro.Snapshot {
	if s.Budget <= 0 {
		return batch
	}
	s.Budget--
	if snapshot.Detail != nil {
		s.Budget -= detailCost - 1
	}
	return append(batch, snapshot)
}

// send keeps events small: each has at most one detail.
func (s *Sampler) send(batch []repro.Snapshot) {
	for len(batch) > 0 {
		n := min(len(batch), maxBatch)
		detailed := slices.IndexFunc(batch[:n], func(s repro.Snapshot) bool { return s.Detail != nil })
		if detailed >= 0 {
			n = detailed + 1
		}
		s.Send(batch[:n:n])
		batch = batch[n:]
	}
}

// Close ends the sampling, and returns the libraries that were seen loaded.
func (s *Sampler) Close() []string {
	s.send(s.appendFinal(nil, s.processes))
	return slices.Sorted(maps.Keys(s.libraries))
}
