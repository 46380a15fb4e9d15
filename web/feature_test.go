package web

import (
	"database/sql"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

const mustUpgrade = "“old” has an older agent, which lacks the feature “made-up” and must be upgraded"

func (s *site) connectWith(name string, features ...repro.Feature) *peer {
	p := s.newPeer(name, plainMachine)
	p.hello.Features = features
	p.greet()
	return p
}

func TestTheServerListsItsFeaturesAndIgnoresUnknownOnes(t *testing.T) {
	s := newSite(t)
	p := s.newPeer("box", plainMachine)
	p.hello.Features = []repro.Feature{"made-up"}
	if listed := p.greet().Features; !slices.Equal(listed, repro.Features()) {
		t.Errorf("the welcome lists %v", listed)
	}
	s.Submit(oneLine)
	if got := s.Await(p.finish("boom")); got.Verdict != repro.Reproduced {
		t.Errorf("got %+v", got)
	}

	p.hello.Features = []repro.Feature{repro.Feature(strings.Repeat("x", 1<<20))}
	p.open()
	if got := p.refusal(); !strings.Contains(got, "too long") {
		t.Errorf("refused with %q", got)
	}
}

func TestANewKindOfRunWaitsForAnAgentThatKnowsIt(t *testing.T) {
	s := newSite(t)
	old := s.connectWith("old")
	report := s.Submit(oneLine)
	old.finish("boom")

	requests := []store.Request{{Kind: "made-up"}, {Kind: repro.DiagnosisRun}}
	runs := must(s.db.Enqueue(t.Context(), report.ID, requests...))

	if offer := old.offer(); offer.Run != runs[1].ID || offer.Kind != repro.DiagnosisRun || !offer.Diagnose {
		t.Errorf("the older agent was offered the kind %q, and Diagnose is %t", offer.Kind, offer.Diagnose)
	}
	s.WaitReason(runs[0].ID, mustUpgrade)
	s.visitor.Get("/r/"+report.ID+"/runs/"+runs[0].ID).Want(http.StatusOK, mustUpgrade)
	if offer := s.connectWith("new", "made-up").offer(); offer.Kind != "made-up" || offer.Diagnose {
		t.Errorf("the newer agent was offered the kind %q, and Diagnose is %t", offer.Kind, offer.Diagnose)
	}
}

func TestAManifestsFeatureKeepsItFromOlderAgents(t *testing.T) {
	s := newSite(t)
	newer := s.visitor.Submit(oneLine)
	db := must(sql.Open("sqlite", s.path))
	defer db.Close()
	must(db.Exec(`PRAGMA busy_timeout = 10000; UPDATE reports SET features = '["made-up"]'`))
	s.Post("/api/v1/reports/"+newer.ID+"/approve", nil).Want(http.StatusOK)
	plain := s.Submit(oneLine)

	if s.connectWith("old").finish("boom") != plain.Runs[0].ID {
		t.Fatal("the older agent was offered the newer manifest")
	}
	s.WaitReason(newer.Runs[0].ID, mustUpgrade)
	runs := "/api/v1/reports/" + newer.ID + "/runs"
	s.Post(runs, `{"everywhere": true}`).Want(http.StatusConflict, "no connected machine")
	if s.connectWith("new", "made-up").finish("boom") != newer.Runs[0].ID {
		t.Error("the newer agent was offered another run")
	}
}

func TestDecliningOneKindOfRunLeavesTheOthersOnOffer(t *testing.T) {
	s := newSite(t)
	p := s.connectWith("box", "made-up")
	report := s.Submit(oneLine)
	p.finish("boom")
	declined := must(s.db.Enqueue(t.Context(), report.ID, store.Request{Kind: "made-up"}))[0]
	p.decline(p.offer().Run, "is not allowed to do that")
	s.WaitReason(declined.ID, "is not allowed to do that")

	ordinary := must(s.db.Enqueue(t.Context(), report.ID, store.Request{}))[0]

	if p.offer().Run != ordinary.ID {
		t.Error("the declined run was offered again")
	}
}

func TestAnUnknownEventIsFromANewerAgentAndAnEmptyOneIsNot(t *testing.T) {
	for event, want := range map[string]string{
		`{"seq": 3, "time": 1, "step": 1, "made_up": {"a": 1}}`:            "agent is newer than this server",
		`{"seq": 3, "time": 1, "step": 1}`:                                 "cannot be trusted",
		`{"seq": 3, "note": "two", "end": {"exit": 0}, "made_up": "more"}`: "cannot be trusted",
	} {
		s := newSite(t)
		p := s.connect("box", plainMachine)
		s.Submit(oneLine)
		run, events := p.take("boom")
		p.report(run, events[:2]...)
		p.send(wire.FromAgent{Batch: &wire.Batch{Run: run, Events: []json.RawMessage{[]byte(event)}}})
		if got := s.Await(run); got.State != repro.Errored || got.Verdict != "" || !strings.Contains(got.Reason, want) {
			t.Errorf("%s gave %+v", event, got)
		}
	}
}
