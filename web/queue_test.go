package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

func TestTheQueueTakesSubmittersInTurn(t *testing.T) {
	s := newSite(t)
	other, _ := s.invite("Other")
	p := s.newPeer("box", plainMachine)
	p.hello.Status = *p.status("is busy with another run")
	p.greet()
	var backlog, newcomers []string
	for range 4 {
		backlog = append(backlog, s.Submit(oneLine).Runs[0].ID)
	}
	for range 2 {
		newcomers = append(newcomers, other.Submit(oneLine).Runs[0].ID)
	}
	want := []string{backlog[0], newcomers[0], backlog[1], newcomers[1], backlog[2], backlog[3]}
	for i, id := range slices.Backward(want) {
		s.WaitReason(want[3], "Number 4 in the queue")
		if run := s.WaitReason(id, fmt.Sprintf("Number %d in the queue", i+1)); run.Position != i+1 {
			t.Errorf("run %d has position %d", i+1, run.Position)
		}
	}

	p.send(wire.FromAgent{Status: p.status("")})
	for i, id := range want {
		if served := p.finish("boom"); served != id {
			t.Fatalf("turn %d went to another run", i+1)
		}
	}
}

func TestAWaitingRunSaysWhatItWaitsFor(t *testing.T) {
	s := newSite(t)
	preset, own := s.SubmitPreset("device-memset").Runs[0].ID, s.Submit(oneLine).Runs[0].ID
	s.WaitReason(preset, "Waiting for a machine with CUDA (an NVIDIA GPU, its driver and nvcc). None is connected.")

	p := s.newPeer("laptop", plainMachine)
	p.hello.Accept = wire.AcceptPresets
	p.greet()
	s.WaitReason(preset, "“laptop” lacks CUDA")
	s.WaitReason(own, "“laptop” accepts only presets")

	s.Post("/api/v1/runs/"+own+"/cancel", nil).Want(http.StatusOK)
	gpu := s.connect("rig", gpuMachine)
	gpu.decline(gpu.offer().Run, "lacks the library cudadevrt")
	s.WaitReason(preset, "“rig” lacks the library cudadevrt")

	gpu.send(wire.FromAgent{Status: &wire.Status{Seats: []wire.Seat{
		{ID: "0", Machine: gpuMachine, Withdrawn: true, Unavailable: "has withdrawn a GPU (it fell off the bus)"},
	}}})
	s.WaitReason(s.SubmitPreset("stream-overlap").Runs[0].ID, "it fell off the bus")
	s.visitor.Get("/agents/"+gpu.id).Want(http.StatusOK, "GPU withdrawn", "it fell off the bus")
}

func TestARunThatNobodyCanTakeExpiresButOneThatWaitsItsTurnDoesNot(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Heartbeat, c.Expiry = 20*time.Millisecond, 100*time.Millisecond })
	p := s.newPeer("box", plainMachine)
	p.hello.Status = *p.status("is busy with another run")
	p.greet()
	patient, unfit := s.Submit(oneLine).Runs[0].ID, s.SubmitPreset("device-memset").Runs[0].ID

	got := s.Await(unfit)
	if got.State != repro.Cancelled || got.Verdict != "" || !strings.Contains(got.Reason, "expired") {
		t.Errorf("got %+v", got)
	}
	if got := s.Run(patient); got.State != repro.Queued {
		t.Errorf("the run that waits its turn is %s", got.State)
	}
}

func TestAnOwnerPausesTheAgentAndChoosesItsGPUs(t *testing.T) {
	s := newSite(t)
	p := s.newPeer("rig", gpuMachine)
	p.hello.Status.Seats = append(p.hello.Status.Seats, wire.Seat{ID: "1", GPU: 1, Machine: gpuMachine})
	p.greet()
	settings := url.Values{"paused": {"on"}, "listed": {"0", "1"}, "gpu": {"1"}}
	s.Post("/agents/"+p.id, settings).Want(http.StatusSeeOther)
	s.WaitReason(s.Submit(oneLine).Runs[0].ID, "“rig” is paused by its owner")

	settings.Del("paused")
	s.Post("/agents/"+p.id, settings).Want(http.StatusSeeOther)
	if offer := p.offer(); offer.Seat != "1" || !slices.Equal(offer.Spared, []int{0}) {
		t.Errorf("offered seat %s, sparing %v", offer.Seat, offer.Spared)
	}
}

func TestRunsGoToTheMachinesThatWereAskedFor(t *testing.T) {
	s := newSite(t)
	report := s.Submit(oneLine)
	runs := "/api/v1/reports/" + report.ID + "/runs"
	s.Post(runs, `{"everywhere": true}`).Want(http.StatusConflict, "no connected machine")
	first := s.connect("first", plainMachine)
	first.finish("boom")
	twin, gpu := s.connect("twin", plainMachine), s.connect("rig", gpuMachine)

	s.Post(runs, `{"agent": "nosuchagent"}`).Want(http.StatusNotFound, "there is no agent")
	s.Post(runs, map[string]string{"agent": twin.id}).Want(http.StatusCreated)
	diagnosed := twin.finish("boom")

	twin.ws.Close()
	s.WaitOnline(twin.id, false)
	queued := testbed.Decode[testbed.Report](s.Post(runs, `{"everywhere": true}`).Want(http.StatusCreated)).Runs
	if len(queued) != 2 {
		t.Fatalf("%d runs for two configurations", len(queued))
	}
	first.finish("boom")
	clean := gpu.finish("fine")
	s.Get("/r/"+report.ID+"/badge.svg").Want(http.StatusOK, "1 of 2 configurations")

	s.Post("/api/v1/runs/"+clean+"/diagnose", nil).Want(http.StatusConflict, "showed the bug")
	s.Post("/api/v1/runs/"+diagnosed+"/diagnose", nil).Want(http.StatusCreated)
	if !first.offer().Diagnose {
		t.Error("the offer is not for a diagnosis")
	}
}

func TestAWatchedReportRunsOnceOnEachNewConfiguration(t *testing.T) {
	s := newSite(t)
	report := s.Submit(oneLine)
	s.connect("old driver", gpuMachine).finish("boom")
	s.Post("/api/v1/reports/"+report.ID+"/watch", nil).Want(http.StatusOK, `"watched":true`)

	upgraded := gpuMachine
	upgraded.Driver = "590.1"
	p := s.connect("new driver", upgraded)
	p.finish("fine")
	p.greet()
	s.connect("its twin", upgraded)

	if runs := s.Report(report.ID).Runs; len(runs) != 2 || runs[1].Verdict != repro.NotReproduced {
		t.Errorf("the runs are %+v", runs)
	}
	s.Get("/r/"+report.ID+"/badge.svg").Want(http.StatusOK, "1 of 2 configurations")
}

func TestAPresetsPageHasTheLatestDefaultRunOnEachConfiguration(t *testing.T) {
	s := newSite(t)
	var runs []string
	for _, driver := range []string{"570.1", "580.1", "580.1", "590.1"} {
		machine := gpuMachine
		machine.Driver = driver
		p := s.connect("rig", machine)
		params := map[string]int{}
		if driver == "590.1" {
			params["length"] = 6
		}
		s.Post("/api/v1/reports", map[string]any{"preset": "device-memset", "params": params}).Want(http.StatusCreated)
		runs = append(runs, p.finish("nothing"))
		p.ws.Close()
		s.WaitOnline(p.id, false)
	}
	page := s.visitor.Get("/presets/device-memset").Want(http.StatusOK, runs[0], runs[2], "0 of 2 configurations").Body
	if strings.Contains(page, runs[1]) || strings.Contains(page, runs[3]) {
		t.Error("the page counts an outdated run, or one with other parameters")
	}
}

func TestDeletingAReportStopsItsRunHoweverManyCameAfter(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit(oneLine)
	run, _ := p.take("boom")
	must(s.db.Enqueue(t.Context(), report.ID, make([]store.Request, 300)...))

	s.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)

	p.released(run)
}

func TestRemovingAMemberStopsWhatTheyAskedForOrApproved(t *testing.T) {
	s := newSite(t)
	member, _ := s.invite("Member")
	p := s.connect("box", plainMachine)
	own := member.Submit(oneLine)
	running, _ := p.take("boom")
	s.Post("/api/v1/reports/"+own.ID+"/watch", nil).Want(http.StatusOK)
	approved := s.visitor.Submit(oneLine)
	member.Post("/api/v1/reports/"+approved.ID+"/approve", nil).Want(http.StatusOK)
	asked, others := member.SubmitPreset("fork-blas"), s.Submit(oneLine)

	s.Post("/members/"+s.memberID("Member")+"/remove", nil).Want(http.StatusSeeOther)

	p.released(running)
	for _, report := range []testbed.Report{own, approved, asked} {
		run := s.Run(report.Runs[0].ID)
		if run.State != repro.Cancelled || !strings.Contains(run.Reason, "was removed") {
			t.Errorf("a run of %q is %s: %s", report.Title, run.State, run.Reason)
		}
	}
	if s.Run(others.Runs[0].ID).State != repro.Queued || must(s.db.Report(t.Context(), own.ID)).Watched {
		t.Error("another's run was stopped, or the member's code is still watched")
	}
}
