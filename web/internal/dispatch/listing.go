package dispatch

import (
	"context"
	"fmt"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// listingTime is how long an agent may take to list versions, which can mean downloading a channel's index.
const listingTime = 15 * time.Minute

// A listing is the search for the versions of a sweep that was given none. It is guarded by d.mu.
type listing struct {
	seat   *seat      // the one that was asked; nil while none fits
	since  awake.Time // of the question, or of the wait for a seat
	reason string
	answer *wire.VersionList
}

// listReleases asks the best seat for its versions, and keeps the sweep there once it has answered.
func (d *Dispatcher) listReleases(ctx context.Context, s store.Sweep, swept store.Report) error {
	standings, err := d.store.Standings(ctx, swept.ID)
	if err != nil {
		return err
	}
	best, _ := d.bestSeat(s, swept, standings)
	switch l := d.ask(s, swept, best); {
	case l.answer != nil && l.answer.Problem != "":
		return d.endSweep(ctx, s.ID, repro.Errored, "The machine "+sentence(l.answer.Problem)+".")
	case l.answer != nil:
		plan, err := s.Plan.WithReleases(l.answer.Versions)
		if err != nil {
			return d.endSweep(ctx, s.ID, repro.Errored, fmt.Sprintf("There is nothing to try: %v.", err))
		}
		return d.store.PlaceSweep(ctx, s.ID, l.seat.link.holder.agent, l.seat.configuration, plan)
	case l.seat != nil && awake.Since(l.since) > listingTime:
		return d.endSweep(ctx, s.ID, repro.Errored, fmt.Sprintf("The machine listed no versions in %s.", listingTime))
	case l.seat == nil && awake.Since(l.since) > d.Expiry:
		return d.endSweep(ctx, s.ID, repro.Cancelled, d.expired(l.reason))
	}
	return nil
}

// ask sends the question to the seat, if there is one, unless a link that is still open has it already.
// It returns the listing as it then stands.
func (d *Dispatcher) ask(s store.Sweep, swept store.Report, best *seat) listing {
	d.mu.Lock()
	defer d.mu.Unlock()
	l := d.listings[s.ID]
	if l != nil && l.seat != nil && (l.answer != nil || d.links[l.seat.link.holder] == l.seat.link) {
		return *l
	}
	if l == nil || l.seat != nil || best != nil {
		l = &listing{seat: best, since: awake.Now()}
		d.listings[s.ID] = l
	}
	before := l.reason
	if best == nil {
		var obstacles []seatObstacle
		for _, unfit := range d.seats() {
			if reason := unfit.whyNotFor(s.Plan, swept); reason != "" {
				obstacles = append(obstacles, seatObstacle{seat: unfit, obstacle: obstacle{reason: reason}})
			}
		}
		l.reason = "Waiting for a machine that can run it. " + describeObstacles(obstacles)
	} else {
		l.reason = "The machine “" + best.link.agent.Name + "” is listing the versions of " + s.Plan.Name + "."
		query := &wire.VersionQuery{Sweep: s.ID, Seat: best.ID}
		if s.Plan.Kind != sweep.Toolkit {
			query.Source, query.Package = string(s.Plan.Kind.Source()), s.Plan.Name
		}
		go best.link.conn.Send(wire.FromServer{ListVersions: query})
	}
	if l.reason != before {
		d.announce(s.ID)
	}
	return *l
}

// takeVersions keeps the first answer of the link that was asked. The plan checks each version in it.
func (l *link) takeVersions(list wire.VersionList) {
	l.d.mu.Lock()
	defer l.d.mu.Unlock()
	asked := l.d.listings[list.Sweep]
	if asked == nil || asked.seat == nil || asked.seat.link != l || asked.answer != nil {
		return
	}
	if len(list.Versions) > wire.MaxVersions {
		list = wire.VersionList{Problem: "listed more versions than any package has"}
	}
	asked.answer = &list
	l.d.WakeSweeps()
}
