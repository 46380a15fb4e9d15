package web

import (
	"database/sql"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"gpurepro/internal/fork"
	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/wire"
)

// connectAs connects a machine that belongs to the given account.
func (s *site) connectAs(owner testbed.API, name string, machine repro.Machine) *peer {
	s.t.Helper()
	p := s.newPeer("unused", machine)
	p.id, p.token = owner.Register(name)
	p.greet()
	return p
}

func runOnMine(api testbed.API, reportID string) testbed.Reply {
	return api.Post("/api/v1/reports/"+reportID+"/runs", `{"mine": true}`)
}

func firstRun(reply testbed.Reply) string {
	return testbed.Decode[testbed.Report](reply.Want(http.StatusCreated)).Runs[0].ID
}

func TestAContributorsMachineTakesOnlyItsOwnersRuns(t *testing.T) {
	s := newSite(t)
	ada, _ := s.contributor("Ada")
	grace, _ := s.contributor("Grace")
	p := s.connectAs(ada, "ada's laptop", plainMachine)
	report := s.Submit("params.n = { default = 4, min = 1, max = 8 }\n" + oneLine)
	preset := s.visitor.SubmitPreset("opencl-init")
	runs := "/api/v1/reports/" + report.ID + "/runs"
	s.Post("/api/v1/reports/"+report.ID+"/watch", nil).Want(http.StatusOK)
	startSweep(s.API, report.ID, overN)
	s.Post(runs, `{"everywhere": true}`).Want(http.StatusConflict, "no connected machine")
	s.Post(runs, map[string]string{"agent": p.id}).Want(http.StatusForbidden, "only its owner's runs")
	runOnMine(grace, report.ID).Want(http.StatusConflict, "you have no machine")
	grace.Register("offline")
	s.WaitReason(firstRun(runOnMine(grace, report.ID)), "a machine of the person who asked for it. None is connected")
	s.WaitReason(preset.Runs[0].ID, "None is connected")
	for _, path := range []string{"/", "/agents", "/api/v1/agents"} {
		s.wantWithout(path, "laptop")
	}

	ada.Post(runs, nil).Want(http.StatusForbidden, "mine")
	if own := firstRun(ada.Post(runs, map[string]string{"agent": p.id})); p.finish("boom") != own {
		t.Fatal("the machine took another's run")
	}
	waiting := firstRun(runOnMine(grace, report.ID))
	ada.Post("/api/v1/runs/"+waiting+"/cancel", nil).Want(http.StatusForbidden)
	grace.Post("/api/v1/runs/"+waiting+"/cancel", nil).Want(http.StatusOK)

	s.Post("/members/"+s.memberID("Ada")+"/promote", nil).Want(http.StatusSeeOther)
	if p.finish("boom") != report.Runs[0].ID {
		t.Error("a new member's machine did not take the first run in the queue")
	}
	s.visitor.Get("/r/"+report.ID+"/badge.svg").Want(http.StatusOK, "1 of 1")
}

func TestAContributedResultIsLabelledAndSuppliesNothing(t *testing.T) {
	s := newSite(t)
	ada, _ := s.contributor("Ada")
	p := s.newPeer("unused", gpuMachine)
	p.hello.Features, p.hello.Installs = repro.Features(), true
	p.id, p.token = ada.Register("laptop")
	p.greet()
	report := s.Submit("packages = ['tool']\n" + oneLine)
	page := "/r/" + report.ID
	badge := s.visitor.Get(page + "/badge.svg").Body

	runOnMine(ada, report.ID).Want(http.StatusCreated, `"contributed":true`)
	run := p.finishOn("boom invented", lockedAt("6.6.6"))

	s.visitor.Get(page+"/runs/"+run).Want(http.StatusOK, "No member vouches for it", "the contributor Ada")
	s.visitor.Get(page+"/share.md?run="+run).Want(http.StatusOK, "contributor")
	s.visitor.Get(page).Want(http.StatusOK, "contributor’s machine")
	if leading := must(s.db.LeadingRun(t.Context(), report.ID)); leading.ID != report.Runs[0].ID {
		t.Error("it took the permalink")
	}
	if s.visitor.Get(page+"/badge.svg").Body != badge || len(must(s.db.Standings(t.Context(), report.ID))) > 0 {
		t.Error("it counts in the badge or the matrix")
	}
	s.wantWithout("/api/v1/reports/"+report.ID+"/lock", "6.6.6")
	s.wantWithout("/search?q=invented", report.ID)
	s.wantWithout("/search?verdict=reproduced", report.ID)
	s.wantWithout("/search", gpuMachine.GPU)
	if size := must(s.db.ContributedSize(t.Context(), s.memberID("Ada"), testbed.Patience)); size == 0 {
		t.Error("its evidence does not count against Ada's allowance")
	}

	preset := ada.SubmitPreset("device-memset")
	if p.finish("nothing") != preset.Runs[0].ID || len(must(s.db.PresetStandings(t.Context(), preset.Hash))) > 0 {
		t.Error("its owner's preset did not run there, or counts on the preset's page")
	}
	s.wantWithout("/", gpuMachine.GPU)
}

func TestAContributorsMachineNeitherProvesNorSpoilsAFix(t *testing.T) {
	s := newSite(t)
	ada, _ := s.contributor("Ada")
	rig, laptop := s.connect("rig", plainMachine), s.connectAs(ada, "laptop", plainMachine)
	original := s.Submit(forkable, "main.c", "int a = 1;\n")
	rig.finish("boom")
	runOnMine(ada, original.ID)
	laptop.finish("boom")

	fix := submitFork(ada, original.ID, forkable, "int a = 2;\n")
	laptop.finish("fine")
	s.wantFork(fix.ID, fork.Testing, "approve")
	s.visitor.Get("/r/"+fix.ID+"/runs/"+fix.Runs[1].ID).Want(http.StatusOK, "its author’s own machine")
	s.Post("/api/v1/reports/"+fix.ID+"/approve", nil).Want(http.StatusOK)
	rig.finish("fine")
	proved := testbed.Decode[forkJSON](s.Get("/api/v1/reports/" + fix.ID + "/fork"))
	if !proved.Outcome.Removes() {
		t.Fatalf("a member's machine gave %+v", proved.Result)
	}
	runOnMine(ada, fix.ID)
	laptop.finish("boom")
	s.wantFork(fix.ID, proved.Outcome, proved.Reason)
}

func TestAContributorsCodeRunsOnTheirMachineAndIsListedOnceApproved(t *testing.T) {
	s := newSite(t)
	ada, browser := s.contributor("Ada")
	grace, _ := s.contributor("Grace")
	grace.Register("other")
	rig, laptop := s.connect("rig", plainMachine), s.connectAs(ada, "laptop", plainMachine)
	report := ada.Submit(oneLine)
	page := "/r/" + report.ID

	own, events := laptop.take("boom")
	s.wantWithout("/", report.ID)
	laptop.report(own, events...)
	laptop.released(own)
	s.visitor.Get(page).Want(http.StatusOK, "No member vouches for it", "waits for a member to approve")
	for _, path := range []string{"/", "/search", "/agents/" + laptop.id} {
		s.wantWithout(path, report.ID)
	}
	browser.Get("/account/reports").Want(http.StatusOK, report.ID, "not approved")
	grace.Get("/api/v1/account/reports").Want(http.StatusOK, `"reports":[]`)
	runOnMine(grace, report.ID).Want(http.StatusForbidden, "your own code and listed reports")
	runOnMine(s.API, report.ID).Want(http.StatusForbidden)
	s.Get("/review").Want(http.StatusOK, report.ID)

	s.Post("/api/v1/reports/"+report.ID+"/approve", nil).Want(http.StatusOK)
	if rig.finish("fine") != must(s.db.LeadingRun(t.Context(), report.ID)).ID {
		t.Error("a member's machine did not take over the permalink")
	}
	s.visitor.Get("/").Want(http.StatusOK, report.ID)
}

func TestALostRunOfOwnCodeIsRetriedOnlyOnTheOwnersMachine(t *testing.T) {
	s := newSite(t)
	ada, _ := s.contributor("Ada")
	s.connect("rig", plainMachine)
	first := s.connectAs(ada, "first", plainMachine)
	ada.Submit(oneLine)
	lost, _ := first.take("boom")
	ada.Do(http.MethodDelete, "/api/v1/agents/"+first.id, nil).Want(http.StatusNoContent)
	if retry := s.Run(s.connectAs(ada, "second", plainMachine).finish("boom")); retry.RetryOf != lost {
		t.Errorf("got %+v", retry)
	}
}

func TestAnUnlistedReportIsInNoListButItsAuthors(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	submit := func(query string, body map[string]any) string {
		return testbed.Decode[testbed.Report](s.Post("/api/v1/reports"+query, body).Want(http.StatusCreated)).ID
	}
	files := func(code string) repro.Files { return reprotest.Files(repro.ManifestName, forkable, "main.c", code) }
	wantHidden := func(id string) {
		t.Helper()
		for _, path := range []string{"/", "/search", "/search?q=boom", "/presets/device-memset", "/agents/" + p.id} {
			s.wantWithout(path, id)
		}
		s.Get("/account/reports").Want(http.StatusOK, id, "unlisted")
		s.visitor.Get("/r/"+id).Want(http.StatusOK, "noindex")
	}
	hidden := submit("", map[string]any{"files": files("int a;"), "unlisted": true})
	p.finish("boom")
	wantHidden(hidden)
	preset := submit("", map[string]any{"preset": "device-memset", "unlisted": true})
	p.finish("nothing")
	wantHidden(preset)

	listed := submit("?parent="+hidden, map[string]any{"files": files("int b;")})
	p.finish("boom")
	s.wantWithout("/r/"+listed, hidden)
	hiddenFork := submit("?parent="+listed, map[string]any{"files": files("int c;"), "unlisted": true})
	s.wantWithout("/r/"+listed, hiddenFork)
	wantHidden(hiddenFork) // while it is in the queue
	sibling := submit("?parent="+hidden, map[string]any{"files": files("int d;"), "unlisted": true})
	s.visitor.Get("/r/"+hidden).Want(http.StatusOK, sibling)
	s.Get("/new?from="+hidden).Want(http.StatusOK, `name="unlisted" checked`)

	script := reprotest.Script{Repro: reprotest.Load(t, oneLine)}
	saved := repro.Saved{Format: 1, Files: script.Repro.Files, Events: script.Events()}
	wantHidden(testbed.Decode[testbed.Report](s.Post("/api/v1/uploads?unlisted=true", saved)).ID)
}

func TestAContributorHasABoundedNumberOfMachinesAndPagesOfReports(t *testing.T) {
	s := newSite(t)
	ada, browser := s.contributor("Ada")
	for range 10 {
		ada.Register("box")
	}
	browser.Post("/agents", url.Values{"name": {"one more"}}).Want(http.StatusConflict, "revoke one first")

	oldest := ada.SubmitPreset("device-memset")
	for range ownReportsPerPage {
		ada.SubmitPreset("device-memset")
	}
	if strings.Contains(browser.Get("/account/reports").Want(http.StatusOK, "Older").Body, oldest.ID) {
		t.Error("the first page has every report")
	}
	ada.Get("/api/v1/account/reports?page=2").Want(http.StatusOK, oldest.ID, `"more":false`)
	browser.Get("/account/reports?page=99999999999999999999").Want(http.StatusOK, "Go to the first page")
}

func TestAContributorsMachinesStoreOnlySoMuchInADay(t *testing.T) {
	s := newSite(t)
	ada, _ := s.contributor("Ada")
	p := s.connectAs(ada, "laptop", plainMachine)
	report := ada.Submit(oneLine)
	run, events := p.take("boom")
	p.report(run, events[0])
	p.acknowledged(run)
	// Sending that much would take minutes, so the stored event is made to count as more.
	db := must(sql.Open("sqlite", s.path+"?_pragma=busy_timeout(60000)"))
	defer db.Close()
	must(db.Exec(`UPDATE events SET size = 512 << 20`))
	p.send(wire.FromAgent{Status: p.status("")})

	if next := s.Await(firstRun(runOnMine(ada, report.ID))); !strings.Contains(next.Reason, "512 MiB of evidence") {
		t.Errorf("the next run is %+v", next)
	}
}
