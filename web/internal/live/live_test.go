package live

import (
	"testing"

	"gpurepro/repro"
)

func TestAFollowerIsSentToTheStoreForWhatTheHubLacks(t *testing.T) {
	var hub Hub
	follower := hub.FollowEvents("run")
	defer follower.Stop()
	want := func(why string, seq int64, count int, complete bool) {
		t.Helper()
		if events, ok := follower.Since(seq); ok != complete || ok && len(events) != count {
			t.Errorf("%s: got %d events and %t", why, len(events), ok)
		}
	}
	want("at first", 0, 0, false)
	hub.Publish("run", []repro.Event{{Seq: 1}, {Seq: 2}})
	hub.Publish("other", []repro.Event{{Seq: 3}})
	want("keeping up", 1, 1, true)
	want("with no news", 2, 0, true)

	hub.Announce("run")
	want("after a change of state", 2, 0, false)
	for seq := range int64(keptCommits + 1) {
		hub.Publish("run", []repro.Event{{Seq: 3 + seq}})
	}
	want("far behind", 2, 0, false)
	want("having caught up", 3, keptCommits, true)
}
