package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/wire"
)

const needsNumPy = "needs = ['python:numpy.linalg']\n" + oneLine

// withNumPy connects a machine that has a version of NumPy, or none, and a module of its own.
func (s *site) withNumPy(name, version string) *peer {
	p := s.newPeer(name, plainMachine)
	p.hello.Features, p.hello.Installs = repro.Features(), true
	p.hello.Modules = map[string]string{name: name + " 1"}
	if version != "" {
		p.hello.Modules["numpy"] = "numpy " + version
	}
	p.greet()
	return p
}

// finishOn is finish for a run that declares the machine's NumPy, and that edit may change further.
func (p *peer) finishOn(line string, edit func([]repro.Event)) string {
	p.t.Helper()
	run, events := p.take(line)
	for _, e := range events {
		if name, version, has := strings.Cut(p.hello.Modules["numpy"], " "); has && e.Begin != nil {
			e.Begin.Declared = []repro.Software{{Name: name, Version: version}}
		}
	}
	if edit != nil {
		edit(events)
	}
	p.report(run, events...)
	p.released(run)
	p.send(wire.FromAgent{Status: p.status("")})
	return run
}

func wantIn(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func TestMachinesWithOtherVersionsOfANeededPackageAreOtherRows(t *testing.T) {
	s := newSite(t)
	newer := s.withNumPy("newer", "2.4.0")
	report := s.Submit(needsNumPy)
	first := newer.finishOn("boom", nil)
	older := s.withNumPy("older", "1.26.4")
	s.withNumPy("twin", "2.4.0")
	s.withNumPy("bare", "")

	queued := s.Post("/api/v1/reports/"+report.ID+"/runs", map[string]bool{"everywhere": true}).Want(http.StatusCreated)
	if runs := testbed.Decode[testbed.Report](queued).Runs; len(s.Report(report.ID).Runs) != 3 {
		t.Fatalf("want two more runs, got %+v", runs)
	}
	newer.finishOn("boom", nil)
	clean := older.finishOn("fine", nil)

	wantIn(t, s.Get("/r/"+report.ID+"/badge.svg").Body, "1 of 2")
	wantIn(t, s.Get("/r/"+report.ID).Body, `"setup">numpy 2.4.0`, `"setup">numpy 1.26.4`,
		"2.4.0 where it reproduces, and 1.26.4 where it does not")
	wantIn(t, s.Get("/compare?a="+first+"&b="+clean).Body, "<td>2.4.0</td><td>1.26.4</td>")
	wantIn(t, s.Get("/r/"+report.ID+"/share.md").Body, "**Software:** `numpy 2.4.0`")
	if diagnosis := must(s.db.Run(t.Context(), s.Diagnose(first))); !strings.Contains(diagnosis.WantConfiguration, "+") {
		t.Errorf("the diagnosis may run on any NumPy: %q", diagnosis.WantConfiguration)
	}
	for query, found := range map[string]bool{
		"numpy": true, "NumPy+2.4": true, "numpy%3D%3D1.26.4": true, "numpy+1": true,
		"numpy+2.26": false, "numpy+4": false, "pocl": false,
	} {
		if strings.Contains(s.Get("/search?q="+query).Body, "/r/"+report.ID) != found {
			t.Errorf("a search for %s should find the report: %t", query, found)
		}
	}
}

func TestAWatchRunsOnceOnEachVersionOfANeededPackage(t *testing.T) {
	s := newSite(t)
	newer := s.withNumPy("newer", "2.4.0")
	report := s.Submit(needsNumPy)
	newer.finishOn("boom", nil)
	s.Post("/api/v1/reports/"+report.ID+"/watch", map[string]bool{"watched": true}).Want(http.StatusOK)

	s.withNumPy("twin", "2.4.0")
	s.withNumPy("older", "1.26.4").finishOn("fine", nil)

	if runs := s.Report(report.ID).Runs; len(runs) != 2 {
		t.Errorf("got %d runs", len(runs))
	}
}

func lockedAt(version string) func([]repro.Event) {
	return func(events []repro.Event) {
		first := slices.IndexFunc(events, func(e repro.Event) bool { return e.End != nil })
		events[first].End.Lock = &repro.Lock{
			For: repro.Packages{Conda: []string{"tool"}}, Conda: []repro.Pin{{Name: "tool", Version: version}},
		}
	}
}

func TestTheFirstLockFromAnAgentIsTheReports(t *testing.T) {
	s := newSite(t)
	p := s.withNumPy("box", "")
	report := s.Submit("packages = ['tool']\n" + oneLine)
	rerun := func() { s.Post("/api/v1/reports/"+report.ID+"/runs", nil).Want(http.StatusCreated) }
	first := "/r/" + report.ID + "/runs/" + p.finishOn("boom", lockedAt("1.0"))
	rerun()
	second := "/r/" + report.ID + "/runs/" + p.finishOn("boom", lockedAt("1.1"))
	rerun()

	if locks := p.offer().Locks; len(locks) != 1 || locks[0].Conda[0].Version != "1.0" {
		t.Errorf("the third run was offered %+v", locks)
	}
	if page := s.visitor.Get(first).Body; !strings.Contains(page, first+"/lock") || strings.Contains(page, "lock-differs") {
		t.Errorf("the first run's page:\n%s", page)
	}
	wantIn(t, s.visitor.Get(second).Body, "lock-differs")
	wantIn(t, s.visitor.Get(second+"/lock").Body, "<td>1.1</td><td>1.0</td>")
}

func TestAnUploadGivesItsReportNoLock(t *testing.T) {
	s := newSite(t)
	script := reprotest.Script{Repro: reprotest.Load(t, "packages = ['tool']\n"+oneLine)}
	saved := repro.Saved{Format: 1, Files: script.Repro.Files, Events: script.Events()}
	lockedAt("1.0")(saved.Events)
	report := testbed.Decode[testbed.Report](s.Post("/api/v1/uploads", saved).Want(http.StatusCreated))

	if locks := must(s.db.Locks(t.Context(), report.ID)); len(locks) > 0 {
		t.Errorf("got %+v", locks)
	}
	wantIn(t, s.Get("/api/v1/runs/"+report.Runs[0].ID+"/lock").Body, `"version":"1.0"`)
}

func TestAReviewShowsThePackagesOfEachCase(t *testing.T) {
	s := newSite(t)
	s.visitor.Submit("pip = ['numpy']\nrun = 'true'\ncase = [{ name = 'new' }, { name = 'old', packages = ['pocl'] }]")
	wantIn(t, s.Get("/review").Body, "<dd>old</dd>", "<code>pocl</code>", "<code>numpy</code>")
}

func TestAPointThatChangesNoPackageHasItsReportsLock(t *testing.T) {
	s := newSite(t)
	p := s.withNumPy("box", "")
	report := s.Submit("packages = ['tool']\nparams.n = { default = 4, min = 1, max = 8 }\n" + oneLine)
	p.finishOn("boom", lockedAt("1.0"))

	startSweep(s.API, report.ID, `{"package": "tool", "values": [2]}`)
	if locks := p.runOffered("never").Locks; len(locks) > 0 {
		t.Errorf("a point of a package was offered %+v", locks)
	}
	startSweep(s.API, report.ID, overN)
	if locks := p.offer().Locks; len(locks) != 1 || locks[0].Conda[0].Version != "1.0" {
		t.Errorf("a point of a parameter was offered %+v", locks)
	}
}
