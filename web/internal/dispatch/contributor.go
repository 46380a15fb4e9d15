package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/store"
)

// maxContributedDaily bounds what one contributor's machines store, since anyone can connect one and invent evidence.
const maxContributedDaily repro.Size = 512 << 20

// seats are those of members' machines, which serve everyone. Only the queue knows the others.
func (d *Dispatcher) seats() []*seat {
	return slices.DeleteFunc(d.allSeats(), func(s *seat) bool { return s.link.agent.Contributor })
}

// ownerMayTake reports whether the run is open to the machines of the seat's owner.
func (s *seat) ownerMayTake(entry *store.Entry) bool {
	agent := &s.link.agent
	if agent.Contributor {
		return entry.OpenTo() == agent.OwnerID
	}
	return entry.Run.WantOwner == "" || entry.Run.WantOwner == agent.OwnerID
}

// endIfPastAllowance cancels a run that was about to go to a contributor's machine, if theirs have stored too much.
func (d *Dispatcher) endIfPastAllowance(ctx context.Context, run store.Run, contributorID string) (bool, error) {
	stored, err := d.store.ContributedSize(ctx, contributorID, 24*time.Hour)
	if err != nil || stored < maxContributedDaily {
		return false, err
	}
	reason := fmt.Sprintf("A contributor's machines may store %s of evidence in a day. Try again tomorrow.",
		maxContributedDaily)
	return true, d.store.EndRun(ctx, run.ID, repro.Cancelled, reason)
}
