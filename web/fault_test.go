package web

import (
	"net/http"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/wire"
)

// fail takes the next run, ends it as an error, and is free again.
func (p *peer) fail(machineFault bool) (run string) {
	p.t.Helper()
	run, events := p.take("boom")
	finish := &repro.Finish{State: repro.Errored, Reason: "It broke.", MachineFault: machineFault}
	p.report(run, events[0], repro.Event{Seq: 2, Finish: finish})
	p.released(run)
	p.send(wire.FromAgent{Status: p.status("")})
	return run
}

func TestAMachinesFaultIsRetriedOnceOnAnotherMachine(t *testing.T) {
	s := newSite(t)
	broken, healthy := s.connect("broken", plainMachine), s.newPeer("healthy", plainMachine)
	healthy.hello.Status = *healthy.status("is busy with another run")
	healthy.greet()

	limited := s.Submit(oneLine)
	broken.fail(false)
	if runs := s.Report(limited.ID).Runs; len(runs) != 1 {
		t.Errorf("a run that would fail anywhere became %+v", runs)
	}

	report := s.Submit(oneLine)
	failed := broken.fail(true)
	runs := s.Report(report.ID).Runs
	if len(runs) != 2 || runs[0].State != repro.Errored || runs[1].RetryOf != failed {
		t.Fatalf("got %+v", runs)
	}
	s.WaitReason(runs[1].ID, "“healthy” is busy")
	s.Get("/r/"+report.ID+"/runs/"+failed).Want(http.StatusOK, "another took its place")
	healthy.send(wire.FromAgent{Status: healthy.status("")})
	if second := healthy.fail(true); second != runs[1].ID || len(s.Report(report.ID).Runs) != 2 {
		t.Errorf("got %+v", s.Report(report.ID).Runs)
	}
}

func TestAMachineThatKeepsFailingIsSetAsideUntilItConnectsAgain(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	for _, fails := range []bool{true, true, false, true, true, true} {
		report := s.Submit(oneLine)
		if fails {
			p.fail(true)
		} else {
			p.finish("boom")
		}
		if runs := s.Report(report.ID).Runs; len(runs) != 1 {
			t.Fatalf("with no other machine, got %+v", runs)
		}
	}
	s.WaitReason(s.Submit(oneLine).Runs[0].ID, "“box” is set aside")
	s.Get("/agents/"+p.id).Want(http.StatusOK, "last 3 runs failed")

	p.ws.Close()
	p.greet()
	p.finish("boom")
}

func TestRevokingAnAgentEndsTheRunsThatAskedForIt(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit(oneLine)
	p.finish("boom")
	rerun := func(body any) string {
		reply := s.Post("/api/v1/reports/"+report.ID+"/runs", body).Want(http.StatusCreated)
		return testbed.Decode[testbed.Report](reply).Runs[0].ID
	}
	running := rerun(map[string]string{"agent": p.id})
	p.take("boom")
	waiting, anywhere := rerun(map[string]string{"agent": p.id}), rerun(nil)

	s.Do(http.MethodDelete, "/api/v1/agents/"+p.id, nil).Want(http.StatusNoContent)

	for id, want := range map[string]repro.State{running: repro.Lost, waiting: repro.Cancelled} {
		if got := s.Run(id); got.State != want || !strings.Contains(got.Reason, "revoked") {
			t.Errorf("the run is %s: %s", got.State, got.Reason)
		}
	}
	if runs := s.Report(report.ID).Runs; len(runs) != 4 || s.Run(anywhere).State != repro.Queued {
		t.Errorf("got %+v", runs)
	}
}
