package dispatch

import (
	"context"
	"fmt"
	"maps"

	"gpurepro/internal/awake"
	"gpurepro/repro"
	"gpurepro/store"
)

// A pass goes through the queue once, under d.mu. No seat becomes free meanwhile, so once a run has
// found none, neither will a later one with the same requirements, and a long queue costs little.
type pass struct {
	seats       []*seat
	presets     map[string]bool   // the hashes that some agent has built in
	declined    map[string]bool   // the digests that some seat has declined
	lastQueued  map[string]string // the last queued run of each digest
	reserved    map[*link]bool    // the agents that keep their GPUs for an earlier run
	blocked     map[requirements]blockage
	lineLengths map[string]*int // how many runs wait for each configuration
}

// requirements are all that matching looks at in a run.
type requirements struct {
	kind                 repro.RunKind
	needs, features      string
	toolkit              string
	agent, configuration string
	failedOn             string
	owner, openTo        string
	hash, digest         string // set only where they matter to some seat
	preset               bool
}

// match offers each queued run, in turn, to a seat that can take it, and notes why the others wait.
func (d *Dispatcher) match(ctx context.Context) error {
	// An offer that is settled while the queue is being read may leave a started run in it.
	offered := d.offeredRuns()
	queue, _, err := d.store.OpenRuns(ctx, repro.Queued, -1)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.waiting
	d.waiting = make(map[string]waiting, len(queue))
	if len(queue) == 0 {
		return nil
	}
	for i := range queue {
		id := queue[i].Run.ID
		// Keep the expiry clock running: this offer may be declined too.
		d.waiting[id] = waiting{reason: "A machine is about to start it.", expiring: before[id].expiring}
	}
	p := d.newPass(queue)
	for i := range queue {
		id := queue[i].Run.ID
		if !offered[id] {
			if blocked, waits := p.offerRun(ctx, &queue[i]); waits {
				d.waiting[id] = blocked.addRun()
			}
		}
		if before[id] == d.waiting[id] {
			continue
		}
		d.announce(id)
		if sweepID := queue[i].Run.SweepID; sweepID != "" {
			d.announce(sweepID)
			d.WakeSweeps()
		}
	}
	return nil
}

func (d *Dispatcher) offeredRuns() map[string]bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	offered := map[string]bool{}
	for _, l := range d.links {
		if l.offer != nil {
			offered[l.offer.entry.Run.ID] = true
		}
	}
	return offered
}

func (d *Dispatcher) newPass(queue []store.Entry) *pass {
	p := &pass{
		seats: d.allSeats(), presets: map[string]bool{}, declined: map[string]bool{},
		lastQueued: map[string]string{},
		reserved:   map[*link]bool{}, blocked: map[requirements]blockage{}, lineLengths: map[string]*int{},
	}
	for i := range queue {
		p.lastQueued[queue[i].Report.Digest] = queue[i].Run.ID
	}
	for _, l := range d.links {
		maps.DeleteFunc(l.declines, func(_ declineKey, decline decline) bool {
			_, queued := d.waiting[decline.until]
			return !queued
		})
		for key := range l.declines {
			p.declined[key.digest] = true
		}
		for _, hash := range l.hello.Presets {
			p.presets[hash] = true
		}
	}
	return p
}

func (p *pass) requirementsOf(entry *store.Entry) requirements {
	report, run := &entry.Report, &entry.Run
	required := requirements{
		kind: run.Kind, needs: fmt.Sprint(report.Needs), toolkit: report.Toolkit,
		agent: run.WantAgent, configuration: run.WantConfiguration, preset: report.Preset != "",
		failedOn: run.FailedOn,
		owner:    run.WantOwner, openTo: entry.OpenTo(),
	}
	if len(report.Features) > 0 {
		required.features = fmt.Sprint(report.Features)
	}
	if p.presets[report.Hash] {
		required.hash = report.Hash
	}
	if p.declined[report.Digest] {
		required.digest = report.Digest
	}
	return required
}

// offerRun offers the run to the first seat that is free for it, or else says what it waits for.
func (p *pass) offerRun(ctx context.Context, entry *store.Entry) (_ blockage, waits bool) {
	required := p.requirementsOf(entry)
	if known, ok := p.blocked[required]; ok {
		return known, true
	}
	var obstacles []seatObstacle
	for _, s := range p.seats {
		if !s.wantedBy(entry) {
			continue
		}
		found := s.obstacleTo(entry)
		if found == (obstacle{}) && p.reserved[s.link] {
			found = obstacle{reason: "is keeping its GPUs for an earlier run", temporary: true}
		}
		if found == (obstacle{}) {
			l := s.link
			l.offer = &offer{entry: *entry, seat: s, lastQueued: p.lastQueued[entry.Report.Digest], made: awake.Now()}
			go l.sendOffer(ctx, l.offer, l.agent)
			return blockage{}, false
		}
		// The dashboard shows such a run's reason, and must not show a contributor's words.
		unnamed := s.link.agent.Contributor && entry.Run.WantOwner == ""
		obstacles = append(obstacles, seatObstacle{seat: s, obstacle: found, unnamed: unnamed})
	}
	for _, o := range obstacles {
		if o.reserve {
			p.reserved[o.seat.link] = true
		}
	}
	p.blocked[required] = p.explain(entry, obstacles)
	return p.blocked[required], true
}
