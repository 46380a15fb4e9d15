package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro/wire"
	"gpurepro/store"
	"gpurepro/web/internal/browsertest"
)

func TestAnOpenReportFollowsTheSlowerMachine(t *testing.T) {
	b := browsertest.New(t)
	s := newSite(t)
	fast := s.connect("fast", plainMachine)
	report := s.Submit(oneLine)
	first := fast.finish("fine")
	slow := s.connect("slow", gpuMachine)
	s.Register("asleep")
	s.Post("/api/v1/reports/"+report.ID+"/runs", `{"everywhere": true}`).Want(http.StatusCreated)
	clean := fast.finish("fine")

	b.Open(report.URL + "/runs/" + clean)
	b.WaitText("#open-runs", "1 other run")
	b.WaitText("#skipped", "“asleep” is not connected")
	b.Click(`[data-post$="github"] summary`)
	browsertest.Eval[bool](b, `document.getElementById("log").untouched = true`)
	badge := browsertest.Eval[string](b, `document.querySelector("[src*=badge]").src`)
	showing := slow.finish("boom")
	b.WaitText("#other-runs", "reproduced on 1 of 2")
	b.WaitText("#matrix", "Reproduced on 1 of 2")
	b.WaitFor(`#other-runs [href$="` + showing + `"]`)
	b.WaitText(`[data-post$="github"][open] code`, "It goes boom")
	b.WaitUntil(fmt.Sprintf(`document.querySelector("[src*=badge]").src !== %q`, badge))
	b.WaitUntil(`document.getElementById("log").untouched && document.activeElement.matches("summary")`)
	if b.Count("#open-runs") > 0 || b.Count("#summary") != 1 {
		t.Errorf("the page says:\n%s", b.Text("main"))
	}
	examine(t, b, "followed")
	lacks(t, s.Get("/r/"+report.ID+"/runs/"+first), "asleep")
}

func TestAnOpenPermalinkMovesOnToTheRunThatShowsTheBugAndThenToItsRemoval(t *testing.T) {
	b := browsertest.New(t)
	b.AllowError("410")
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	report := s.Submit(oneLine)
	p.finish("fine")
	b.Open(report.URL)
	b.WaitText("#verdict", "Not reproduced")
	s.Post("/api/v1/reports/"+report.ID+"/runs", struct{}{}).Want(http.StatusCreated)
	showing := p.finish("boom")
	b.WaitText("#verdict", "Reproduced")
	b.WaitFor(`img.preview[src*="` + showing + `"]`)
	b.WaitUntil(`[...document.images].every((image) => (image.loading = "eager", image.complete))`)
	s.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)
	b.WaitText("main", "deleted by its author")
}

func TestAnOpenReportFollowsItsSweepItsShrinkAndItsFork(t *testing.T) {
	b := browsertest.New(t)
	s := newSite(t)
	search := s.showBug()
	b.Open(s.URL + "/r/" + search.original)
	s.Shrink(search.shown, "")
	b.WaitFor("#shrinking")
	search.begin().win()
	b.WaitUntil(`document.getElementById("smaller") && !document.getElementById("shrinking")`)
	search.finish("boom")
	b.WaitText("#smaller", "Reproduced")

	original := s.Submit(forkable, "main.c", "int a = 1;\n")
	search.finish("boom")
	b.Open(original.URL)
	submitFork(s.API, original.ID, forkable, "int a = 2;\n")
	b.WaitFor("#forks")
	search.finish("fine")
	b.WaitText(".unconfirmed-fix", "free of this bug")

	swept := s.Submit(sweepable)
	search.runOffered("n:4")
	b.Open(swept.URL)
	startSweep(s.API, swept.ID, overN)
	b.WaitFor("#answer.busy")
	for range 8 {
		search.runOffered("n:4")
	}
	b.WaitText("#answer", "Broke at n = 4")
}

func TestARejectionChangesTheVersionOfASmallerReportAndOfItsOriginal(t *testing.T) {
	s := newSite(t)
	search := s.startSearch()
	smaller := search.win()
	search.finish("boom")
	own, originals := s.version(smaller), s.version(search.original)
	s.Post("/api/v1/reports/"+smaller+"/reject", nil).Want(http.StatusOK)
	if s.version(smaller) == own || s.version(search.original) == originals {
		t.Error("an open page would go on as if the code awaited a review")
	}
}

func TestAFixOfASmallerReportChangesTheVersionOfItsOriginal(t *testing.T) {
	s := newSite(t)
	search, smaller, fix := s.forkSmaller(func(*search) {})
	search.finish("fine")
	search.takeTurns()
	before := s.version(search.original)
	s.Post("/api/v1/reports/"+smaller+"/forks/"+fix+"/confirm", nil).Want(http.StatusOK)
	if s.version(search.original) == before {
		t.Error("an open page would go on saying that nobody has confirmed the fix")
	}
}

func (s *site) version(reportID string) string {
	return s.visitor.Get("/r/" + reportID + "/version").Want(http.StatusOK).Body
}

func TestRunEverywhereNamesTheAgentsThatItSkips(t *testing.T) {
	s := newSite(t)
	report := s.Submit(oneLine)
	runs := "/api/v1/reports/" + report.ID + "/runs"
	s.Register("asleep")
	strict := s.newPeer("strict", plainMachine)
	strict.hello.Accept = wire.AcceptPresets
	strict.greet()
	s.Post(runs, `{"everywhere": true}`).Want(http.StatusConflict, "“strict” accepts only presets")

	s.connect("one", gpuMachine)
	s.connect("twin", gpuMachine)
	queued := testbed.Decode[struct {
		Runs []struct{ Skipped []store.SkippedAgent }
	}](
		s.Post(runs, `{"everywhere": true}`).Want(http.StatusCreated)).Runs
	got := queued[0].Skipped
	slices.SortFunc(got, func(a, b store.SkippedAgent) int { return strings.Compare(a.Name, b.Name) })
	if want := []store.SkippedAgent{
		{Name: "asleep", Reason: "is not connected"}, {Name: "strict", Reason: "accepts only presets"},
		{Name: "twin", Reason: "has the same configuration as “one”, and one of them takes the run"},
	}; len(queued) != 1 || !slices.Equal(got, want) {
		t.Errorf("got %+v", queued)
	}
}

func TestASilentAgentShowsOnItsRunUntilItIsBack(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Heartbeat = 20 * time.Millisecond })
	p := s.connect("rig", gpuMachine)
	report := s.Submit(oneLine)
	run, events := p.take("boom")
	p.report(run, events[:2]...)
	viewer := s.view(report, p.acknowledged(run))
	readUntil(t, viewer, "Now at")
	p.ws.Close()
	readUntil(t, viewer, "“rig” has gone silent")
	s.WaitReason(run, "has gone silent")
	p.hello.Holding = []string{run}
	p.greet()
	readUntil(t, viewer, "Now at")
}

func TestAnAgentsPageFollowsItsRunsAndItsRevocation(t *testing.T) {
	b := browsertest.New(t)
	b.AllowError("status of 404")
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	b.Open(s.URL + "/agents/" + p.id)
	s.Submit(oneLine)
	p.finish("boom")
	b.WaitText("#agent-runs", "Reproduced")
	browsertest.Eval[bool](b, `!document.querySelector("#agent .scroll").focus()`)
	s.Do(http.MethodDelete, "/api/v1/agents/"+p.id, nil).Want(http.StatusNoContent)
	b.WaitUntil(`!document.getElementById("agent")`)
}
