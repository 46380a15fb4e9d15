package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/repro/wire"
)

const (
	sweepable = `title = "Booms from four"
run = "echo $n"
symptom.output = "boom"
params.n = { default = 4, min = 1, max = 8 }
`
	overN = `{"param": "n", "values": [4, "1"]}`
)

func startSweep(api testbed.API, reportID, request string) sweepJSON {
	return testbed.Decode[sweepJSON](api.Post("/api/v1/reports/"+reportID+"/sweeps", request).Want(http.StatusCreated))
}

func (s *site) sweep(id, wait string) sweepJSON {
	return testbed.Decode[sweepJSON](s.visitor.Get("/api/v1/sweeps/" + id + "?wait=" + wait).Want(http.StatusOK))
}

// waitSweep returns the sweep once its reason has the text.
func (s *site) waitSweep(id, reason string) sweepJSON {
	s.t.Helper()
	got := s.sweep(id, "0s")
	for deadline := time.Now().Add(testbed.Patience); !strings.Contains(got.Reason, reason); got = s.sweep(id, "20ms") {
		if time.Now().After(deadline) || got.State.Ended() {
			s.t.Fatalf("waiting for %q: %+v", reason, got)
		}
	}
	return got
}

func (s *site) connectInstaller(name string, machine repro.Machine) *peer {
	p := s.newPeer(name, machine)
	p.hello.Features, p.hello.Installs = repro.Features(), true
	p.greet()
	return p
}

// runOffered finishes the next run. Its bug shows if the offer's manifest or values have the text.
func (p *peer) runOffered(showsWith string) wire.Offer {
	p.t.Helper()
	offer := p.offer()
	p.send(wire.FromAgent{Answer: &wire.Answer{Run: offer.Run}})
	script := reprotest.Script{Repro: must(repro.Load(offer.Files)), Machine: p.hello.Status.Seats[0].Machine}
	if strings.Contains(fmt.Sprint(offer.Values, string(offer.Files[repro.ManifestName])), showsWith) {
		script.Attempts = map[string][]reprotest.Attempt{"default": reprotest.Prints("boom")}
	}
	p.report(offer.Run, script.Events()...)
	p.released(offer.Run)
	return offer
}

func (p *peer) versionQuery() wire.VersionQuery {
	return *p.next(func(m wire.FromServer) bool { return m.ListVersions != nil }).ListVersions
}

func TestASweepFindsAChangeAndLeavesItsReportAsItWas(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit(sweepable)
	first := p.runOffered("n:4").Run
	follower := s.server.hub.FollowState(report.ID)
	defer follower.Stop()

	started := startSweep(s.API, report.ID, overN)
	if again := startSweep(s.API, report.ID, overN); again.ID != started.ID {
		t.Error("asking twice made two sweeps")
	}
	for range 8 { // Each side runs four times.
		p.runOffered("n:4")
	}

	got := s.sweep(started.ID, "30s")
	if got.State != repro.Finished || got.Conclusion != "Broke at n = 4" || got.Changes[0].From != "1" ||
		got.Agent != p.id || len(follower.Changed) == 0 {
		t.Fatalf("got %+v", got)
	}
	point := got.Points[0]
	s.visitor.Get(strings.TrimPrefix(point.URL, s.URL)).Want(http.StatusOK, "Booms from four (n = 1)", "/r/"+report.ID)
	s.visitor.Get(strings.TrimPrefix(got.URL, s.URL)).Want(http.StatusOK)
	whole := testbed.Decode[reportJSON](s.Get("/api/v1/reports/" + report.ID))
	if len(whole.Runs) != 1 || whole.Sweeps[0].Conclusion != got.Conclusion ||
		must(s.db.LeadingRun(t.Context(), report.ID)).ID != first ||
		must(s.db.Standings(t.Context(), report.ID))[0].ID != first {
		t.Errorf("the report is %+v", whole)
	}
	for _, list := range []string{"/", "/search?q=booms", "/search"} {
		page := s.visitor.Get(list).Body
		if strings.Contains(page, point.Report) || !strings.Contains(page, report.ID) {
			t.Errorf("%s lists a point, or not the report", list)
		}
	}

	pointPath := "/api/v1/reports/" + point.Report
	s.Do(http.MethodDelete, pointPath, nil).Want(http.StatusConflict, "one point of a sweep")
	s.Post(pointPath+"/watch", nil).Want(http.StatusConflict, "one point of a sweep")
	s.Post(pointPath+"/sweeps", overN).Want(http.StatusConflict, "one point of a sweep")
	s.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)
	s.Do(http.MethodGet, pointPath, nil).Want(http.StatusGone)
	s.Do(http.MethodGet, "/api/v1/sweeps/"+got.ID, nil).Want(http.StatusNotFound)
}

func TestTheQueueShowsASweepAndNotItsPoint(t *testing.T) {
	s := newSite(t)
	started := startSweep(s.API, s.Submit(sweepable).ID, overN)
	point := s.waitSweep(started.ID, "machine").Points[0]
	board := s.visitor.Get("/").Want(http.StatusOK, strings.TrimPrefix(started.URL, s.URL)+`">Sweep: Booms from four`)
	lacks(t, board, point.Report)
}

func TestABadSweepIsRefused(t *testing.T) {
	s := newSite(t)
	path := "/api/v1/reports/" + s.Submit(sweepable).ID + "/sweeps"
	s.Post(path, `{"param": "m"}`).Want(http.StatusBadRequest, "unknown parameter")
	s.Post(path, `{"param": "n", "versions": []}`).Want(http.StatusBadRequest, "versions")
	s.Post(path, `{"param": "n", "values": [null]}`).Want(http.StatusBadRequest, "a number or a string")
	s.Post("/api/v1/reports/"+s.visitor.Submit(sweepable).ID+"/sweeps", overN).Want(http.StatusConflict, "approved")
	for i := range 16 {
		s.Post(path, fmt.Sprintf(`{"package": "a", "values": [1.%d]}`, i)).
			Want(http.StatusCreated, fmt.Sprint(`"1.`, i))
	}
	s.Post(path, overN).Want(http.StatusTooManyRequests, "16 sweeps")
}

func TestASweepTakesTurnsAndStaysWhereTheBugShowed(t *testing.T) {
	s := newSite(t)
	other := s.connect("other", plainMachine)
	other.send(wire.FromAgent{Status: other.status("is busy with another run")})
	report := s.Submit(sweepable)
	s.WaitReason(report.Runs[0].ID, "is busy")
	shower := s.connect("shower", plainMachine)
	shower.runOffered("n:4")
	other.send(wire.FromAgent{Status: other.status("")})

	started := startSweep(s.API, report.ID, overN)
	run, events := shower.take("fine")
	member, _ := s.invite("Member")
	onShower := map[string]string{"agent": shower.id}
	theirs := testbed.Decode[reportJSON](member.Post("/api/v1/reports/"+report.ID+"/runs", onShower))
	shower.report(run, events...)
	shower.released(run)
	s.waitSweep(started.ID, "Number 2 in the queue")
	shower.send(wire.FromAgent{Status: shower.status("")})
	if shower.runOffered("n:4").Run != theirs.Runs[0].ID {
		t.Error("the sweep's second point went before another member's run")
	}

	shower.ws.Close()
	s.waitSweep(started.ID, "the machine and configuration that the sweep began on")
	s.Do(http.MethodDelete, "/api/v1/agents/"+shower.id, nil).Want(http.StatusNoContent)
	got := s.sweep(started.ID, "30s")
	if got.State != repro.Lost || !strings.Contains(got.Reason, "revoked") ||
		got.Conclusion != "Stopped before an answer" {
		t.Errorf("got %+v", got)
	}
}

func TestASweepWhoseMachineIsGoneExpires(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Expiry, c.Heartbeat = 300*time.Millisecond, 20*time.Millisecond })
	report := s.Submit(sweepable)
	for _, request := range []string{overN, `{"package": "pocl"}`} {
		got := s.sweep(startSweep(s.API, report.ID, request).ID, "30s")
		if got.State != repro.Cancelled || !strings.Contains(got.Reason, "It expired") {
			t.Errorf("%s gave %+v", request, got)
		}
	}
}

func TestASweepStopsInTheMiddleOfAPoint(t *testing.T) {
	for _, how := range []string{"cancel", "delete", "remove its member"} {
		s := newSite(t)
		p := s.connect("box", plainMachine)
		report := s.visitor.Submit(sweepable)
		s.Post("/api/v1/reports/"+report.ID+"/approve", nil).Want(http.StatusOK)
		p.finish("boom")
		member, _ := s.invite("Member")
		author, started := s.As(report.ManageToken), startSweep(member, report.ID, overN)
		run, _ := p.take("boom")
		cancel := "/api/v1/sweeps/" + started.ID + "/cancel"
		switch how {
		case "cancel":
			s.visitor.Post(cancel, nil).Want(http.StatusUnauthorized)
			s.As(s.visitor.Submit(oneLine).ManageToken).Post(cancel, nil).Want(http.StatusForbidden)
			author.Post(cancel, nil).Want(http.StatusOK, `"cancelled"`)
			member.Post(cancel, nil).Want(http.StatusConflict)
		case "delete":
			author.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)
		default:
			s.Post("/members/"+s.memberID("Member")+"/remove", nil).Want(http.StatusSeeOther)
		}
		p.released(run)
		if open := must(s.db.OpenSweeps(t.Context())); len(open) > 0 {
			t.Errorf("%s left %+v", how, open)
		}
	}
}

func TestAPackagesVersionsComeFromTheAgent(t *testing.T) {
	s := newSite(t)
	s.connectWith("plain", repro.Features()...)
	report := s.Submit("packages = ['pocl=5.0']\n" + sweepable)
	s.WaitReason(report.Runs[0].ID, "--install-packages")
	s.Post("/api/v1/runs/"+report.Runs[0].ID+"/cancel", nil)
	started := startSweep(s.API, report.ID, `{"package": "pocl"}`)
	s.waitSweep(started.ID, "“plain” does not install packages")

	p := s.connectInstaller("box", plainMachine)
	p.versionQuery()
	p.ws.Close()
	p.greet() // The question is asked again on the new link.
	query := p.versionQuery()
	versions := []string{"6.0", "5.0", "4.0", "3.1.1", "3.1.2", "7.0rc1", "1 --channel x"}
	p.send(wire.FromAgent{Versions: &wire.VersionList{Sweep: query.Sweep, Versions: versions}})
	first := p.runOffered("pocl=5.0")
	p.decline(p.offer().Run, "cannot do that one")
	for range 2 + 9 {
		p.runOffered("pocl=5.0")
	}

	got := s.sweep(started.ID, "30s")
	if got.Conclusion != "Broke between pocl 3.1.2 and 5.0, fixed in 6.0" || len(got.Points) != 4 ||
		got.Points[1].Skipped != "The machine “box” cannot do that one." {
		t.Errorf("got %+v", got)
	}
	if query.Source != "packages" || query.Package != "pocl" ||
		fmt.Sprint(first.Prefetch.Packages) != "[{[pocl=4.0] []}]" {
		t.Errorf("the query is %+v, and the first offer prefetches %+v", query, first.Prefetch)
	}

	failing := startSweep(s.API, report.ID, `{"package": "nosuch"}`)
	refusal := wire.VersionList{Sweep: p.versionQuery().Sweep, Problem: "found no\nsuch package"}
	p.send(wire.FromAgent{Versions: &refusal})
	got = s.sweep(failing.ID, "30s")
	if got.State != repro.Errored || got.Reason != "The machine found no such package." {
		t.Errorf("got %+v", got)
	}
}

func TestAPresetStaysThePresetOverToolkits(t *testing.T) {
	s := newSite(t)
	preset := must(presets.Named("device-memset"))
	report := testbed.Decode[reportJSON](s.Post("/api/v1/reports", `{"preset": "device-memset"}`))
	s.Post("/api/v1/runs/"+report.Runs[0].ID+"/cancel", nil)
	s.connect("old", gpuMachine)
	started := startSweep(s.API, report.ID, `{"package": "cuda", "values": ["13.0", "12.4"]}`)
	s.waitSweep(started.ID, "lacks the feature “toolkit”")

	p := s.newPeer("box", gpuMachine)
	p.hello.Features, p.hello.Accept = repro.Features(), wire.AcceptPresets
	p.greet()
	first := p.offer()
	p.decline(first.Run, "has no CUDA 12.4")
	second := p.runOffered("no bug")

	got := s.sweep(started.ID, "30s")
	if first.Toolkit != "12.4" || first.Prefetch.Toolkit != "13.0" || second.Toolkit != "13.0" ||
		must(repro.Load(second.Files)).Hash != preset.Hash || got.State != repro.Finished || got.Agent != p.id {
		t.Errorf("the toolkits were %q and %q, and the sweep is %+v", first.Toolkit, second.Toolkit, got)
	}
	if standings := must(s.db.PresetStandings(t.Context(), preset.Hash)); len(standings) > 0 {
		t.Errorf("a point counts for the preset: %+v", standings)
	}
}
