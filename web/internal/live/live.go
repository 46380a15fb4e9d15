// Package live tells those who follow a run that it has changed in the store. It keeps the last few
// commits of a run that is followed, so that viewers who keep up need not all ask the store. A viewer
// that falls behind reads from the store at its own pace, so it holds up nobody and misses nothing.
package live

import (
	"sync"

	"gpurepro/repro"
)

// keptCommits is how far a follower may fall behind before it must read from the store.
const keptCommits = 4

// A Hub passes changes of runs to their followers. The zero value is ready to use.
type Hub struct {
	mu   sync.Mutex
	runs map[string]*followed // by id; guarded by mu, with all that they hold
}

type followed struct {
	followers map[*Follower]bool
	commits   [][]repro.Event // consecutive, oldest first
}

// A Follower hears of the changes of one run.
type Follower struct {
	// Changed has a value whenever the run has changed since the channel was last read.
	Changed chan struct{}

	hub         *Hub
	runID       string
	wantsEvents bool // new events count as changes too
	mustReload  bool // the hub's commits do not tell all that has changed; guarded by hub.mu
}

// FollowState follows the changes of a run's state. Call it before the first look at the store, so
// that no change falls in between. Given a sweep's id, it follows that sweep's points, state and
// reason. Given a report's id, it follows the points and states of all that report's sweeps.
func (h *Hub) FollowState(runID string) *Follower { return h.follow(runID, false) }

// FollowEvents is FollowState for a follower that also wants to hear of new events.
func (h *Hub) FollowEvents(runID string) *Follower { return h.follow(runID, true) }

func (h *Hub) follow(runID string, wantsEvents bool) *Follower {
	f := &Follower{Changed: make(chan struct{}, 1), hub: h, runID: runID, wantsEvents: wantsEvents, mustReload: true}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.runs == nil {
		h.runs = map[string]*followed{}
	}
	if h.runs[runID] == nil {
		h.runs[runID] = &followed{followers: map[*Follower]bool{}}
	}
	h.runs[runID].followers[f] = true
	return f
}

// Stop removes the follower from its hub.
func (f *Follower) Stop() {
	f.hub.mu.Lock()
	defer f.hub.mu.Unlock()
	run := f.hub.runs[f.runID]
	delete(run.followers, f)
	if len(run.followers) == 0 {
		delete(f.hub.runs, f.runID)
	}
}

// Since gives the events after the given number, which must not be changed. Unless they are complete,
// more has changed: read the run and its events from the store.
func (f *Follower) Since(seq int64) (events []repro.Event, complete bool) {
	f.hub.mu.Lock()
	defer f.hub.mu.Unlock()
	for _, commit := range f.hub.runs[f.runID].commits {
		for _, e := range commit {
			if e.Seq > seq {
				f.mustReload = f.mustReload || e.Seq != seq+1
				events, seq = append(events, e), e.Seq
			}
		}
	}
	complete = !f.mustReload
	f.mustReload = false
	return events, complete
}

// Announce says that a run's state, or the reason for it, has changed. It never blocks.
func (h *Hub) Announce(runID string) { h.Publish(runID, nil) }

// Publish passes on the events of a run's latest commit. With none, it is Announce.
func (h *Hub) Publish(runID string, events []repro.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	run := h.runs[runID]
	if run == nil {
		return
	}
	stateChanged := len(events) == 0
	for f := range run.followers {
		f.mustReload = f.mustReload || stateChanged
		if stateChanged || f.wantsEvents {
			select {
			case f.Changed <- struct{}{}:
			default:
			}
		}
	}
	if !stateChanged {
		run.commits = append(run.commits[max(0, len(run.commits)+1-keptCommits):], events)
	}
}
