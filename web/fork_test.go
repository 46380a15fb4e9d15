package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"gpurepro/internal/fork"
	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// forkable makes enough attempts for one run of each side to prove a fix.
const forkable = "repeat = 5\n" + oneLine

func submitFork(api testbed.API, parent, manifest, code string) testbed.Report {
	body := map[string]any{"files": reprotest.Files(repro.ManifestName, manifest, "main.c", code)}
	return testbed.Decode[testbed.Report](api.Post("/api/v1/reports?parent="+parent, body).Want(http.StatusCreated))
}

func (s *site) wantFork(id string, outcome fork.Outcome, says string) forkJSON {
	s.t.Helper()
	got := testbed.Decode[forkJSON](s.Get("/api/v1/reports/" + id + "/fork"))
	if got.Outcome != outcome || !strings.Contains(got.Reason, says) {
		s.t.Fatalf("got %+v, want %s with %q", got.Result, outcome, says)
	}
	return got
}

func (s *site) wantWithout(path, text string) {
	s.t.Helper()
	if strings.Contains(s.visitor.Get(path).Body, text) {
		s.t.Errorf("%s has %q", path, text)
	}
}

func (p *peer) leave() {
	p.ws.Close()
	p.site.WaitOnline(p.id, false)
}

func TestAFixReachesEveryPlaceOnceItIsConfirmed(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", plainMachine)
	original := s.visitor.Submit(forkable, "main.c", "int a = 1;\n")
	s.Post("/api/v1/reports/"+original.ID+"/approve", nil)
	p.finish("boom")
	page := "/r/" + original.ID
	s.wantWithout(page, `id="forks"`)

	fix := submitFork(s.visitor, original.ID, forkable, "int a = 2; // <b>\n")
	confirm := page + "/forks/" + fix.ID + "/confirm"
	s.wantFork(fix.ID, fork.Testing, "approve")
	s.wantWithout(page, fix.ID)
	s.Post(confirm, url.Values{}).Want(http.StatusConflict, "a fork that was proved")
	s.Post("/api/v1/reports/"+fix.ID+"/approve", nil)
	p.finish("fine")

	s.wantFork(fix.ID, fork.Fix, "5 of 5 attempts, and this fork in 0 of 5")
	s.visitor.Get("/r/"+fix.ID).Want(http.StatusOK, "This change fixes it", "int a = 2; // &lt;b&gt;",
		`og:description" content="This change fixes it on`)
	s.visitor.Get("/r/"+fix.ID+"/share.md").Want(http.StatusOK, "**This change fixes it.**", "```diff", "+int a = 2;")
	s.visitor.Get("/r/" + fix.ID + "/card.png")
	s.visitor.Get("/").Want(http.StatusOK, "Fixes it")
	s.visitor.Get(page).Want(http.StatusOK, "nobody has confirmed", "Fixes it")
	s.wantWithout(page, `id="fix"`)
	s.visitor.Get("/compare?a="+original.ID+"&b="+fix.ID).Want(http.StatusOK, "<del>", "int a = 1;")

	s.As(fix.ManageToken).Post(confirm, url.Values{}).Want(http.StatusForbidden)
	author := s.visitor.With("Cookie", manageCookie+"="+original.ManageToken)
	author.Get(page).Want(http.StatusOK, confirm)
	author.Post(confirm, url.Values{}).Want(http.StatusSeeOther)
	s.visitor.Get(page).Want(http.StatusOK, `id="fix"`, "int a = 2;", "Confirmed by the report’s author")
	s.visitor.Get(page+"/share.md").Want(http.StatusOK, "**Reproduced.**", "A fix is confirmed.", "+int a = 2;")

	s.Post("/api/v1/reports/"+fix.ID+"/runs", nil)
	s.wantFork(fix.ID, fork.Fix, "")
	p.finish("boom")
	s.wantFork(fix.ID, fork.NotAFix, "still shows")
	s.wantWithout(page, `id="fix"`)

	s.visitor.Get("/r/" + fix.ID)
	s.Do(http.MethodDelete, "/api/v1/reports/"+original.ID, nil).Want(http.StatusNoContent)
	s.wantWithout("/r/"+fix.ID, `id="fork"`)
	s.Do(http.MethodGet, "/r/"+fix.ID+"/fix.patch", nil).Want(http.StatusNotFound, "no fork")
}

func TestACommentIsNoFixOnAMachineWithoutTheBug(t *testing.T) {
	s := newSite(t)
	buggy := s.connect("buggy", plainMachine)
	original := s.Submit(forkable, "main.c", "int a;\n")
	buggy.finish("boom")
	buggy.leave()
	healthy := s.connect("healthy", plainMachine)

	comment := submitFork(s.API, original.ID, forkable, "int a; // fixed\n")
	healthy.finish("fine")
	s.wantFork(comment.ID, fork.Testing, "The original is run on the machine “healthy”")
	healthy.finish("fine")
	s.wantFork(comment.ID, fork.Untested, "does not show the bug on the machine “healthy”")
	s.visitor.Get("/r/"+comment.ID).Want(http.StatusOK, "This change could not be tested")

	buggy.greet()
	s.Post("/api/v1/reports/"+comment.ID+"/runs", nil)
	buggy.finish("boom")
	s.wantFork(comment.ID, fork.NotAFix, "On the machine “buggy”")
}

func TestAVisitorsForkIsPlacedWhenItIsApproved(t *testing.T) {
	s := newSite(t)
	gpu := s.connect("gpu", gpuMachine)
	original := s.Submit(forkable, "main.c", "1\n")
	gpu.finish("boom")
	gpu.leave()
	s.connect("plain", plainMachine)
	fix := submitFork(s.visitor, original.ID, forkable, "2\n")
	gpu.greet()
	s.Post("/api/v1/reports/"+fix.ID+"/approve", nil)
	gpu.finish("fine")
	s.wantFork(fix.ID, fork.Fix, "“gpu”")
}

func TestALostRunOfATrialIsRetriedAndACancelledOneEndsIt(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", plainMachine)
	original := s.Submit(oneLine, "main.c", "1\n")
	p.finish("boom")
	fix := submitFork(s.API, original.ID, oneLine, "2\n")
	p.finish("fine")
	lost, _ := p.take("fine")
	if err := s.db.EndRun(t.Context(), lost, repro.Lost, "It is gone."); err != nil {
		t.Fatal(err)
	}
	s.wantFork(fix.ID, fork.Testing, "rule out luck")
	runs := s.Report(fix.ID).Runs
	if len(runs) != 3 || runs[2].RetryOf != lost {
		t.Fatalf("the runs are %+v", runs)
	}
	s.Post("/api/v1/runs/"+runs[2].ID+"/cancel", nil).Want(http.StatusOK)
	s.wantFork(fix.ID, fork.Untested, "ended as cancelled")
}

func TestAnUploadAndAVariantAreNoFix(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", plainMachine)
	original := s.Submit(forkable, "main.c", "1\n")
	p.finish("boom")

	variant := submitFork(s.API, original.ID, strings.Replace(forkable, "'boom'", "'bang'", 1), "1\n")
	p.finish("boom")
	s.wantFork(variant.ID, fork.Variant, "It changes the symptom")
	s.Get("/r/"+variant.ID+"/share.md").Want(http.StatusOK, "A variant of another report.")

	script := reprotest.Script{Repro: reprotest.Load(t, forkable, "main.c", "2\n"), Machine: plainMachine}
	saved := repro.Saved{Format: 1, Files: script.Repro.Files, Events: script.Events(), Parent: original.ID}
	upload := testbed.Decode[testbed.Report](s.Post("/api/v1/uploads", saved).Want(http.StatusCreated))
	s.wantFork(upload.ID, fork.Untested, "uploaded")
	s.Post("/api/v1/reports/"+upload.ID+"/runs", nil)
	p.finish("fine")
	s.wantFork(upload.ID, fork.Fix, "0 of 5")

	s.Post("/api/v1/reports?parent=nosuchreport", `{"preset": "fork-blas"}`).Want(http.StatusNotFound)
}

func TestAForkHasItsOriginalsSoftwareUnlessItAsksForOther(t *testing.T) {
	const manifest = "packages = ['tool']\nneeds = ['python:numpy']\n" + forkable
	s := newSite(t)
	first := s.withNumPy("first", "2.4.0")
	original := s.Submit(manifest, "main.c", "1\n")
	first.finishOn("boom", lockedAt("1.0"))
	first.leave()
	s.withNumPy("older", "1.26.4")
	twin := s.withNumPy("twin", "2.4.0")

	fix := submitFork(s.API, original.ID, manifest, "2\n")
	if locks := must(s.db.Locks(t.Context(), fix.ID)); len(locks) != 1 || locks[0].Conda[0].Version != "1.0" {
		t.Errorf("the fork has the locks %+v", locks)
	}
	twin.finishOn("fine", nil)
	twin.finishOn("boom", nil)
	s.wantFork(fix.ID, fork.Fix, "“twin”")

	pinned := submitFork(s.API, original.ID, "pip = ['numpy<2']\n"+manifest, "1\n")
	if locks := must(s.db.Locks(t.Context(), pinned.ID)); len(locks) > 0 {
		t.Errorf("a fork with other packages has the locks %+v", locks)
	}
	twin.hello.Modules["numpy"] = "numpy 1.26.4"
	twin.finishOn("fine", nil)
	s.wantFork(pinned.ID, fork.Gone, "")
	s.visitor.Get("/r/"+pinned.ID).Want(http.StatusOK, "Gone with numpy 1.26.4", "numpy&lt;2")
}

func TestDraftsFoldUnderTheirSuccessor(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", plainMachine)
	stranger, _ := s.invite("Stranger")
	listed := func(id string) bool {
		return strings.Contains(s.Get("/").Body+s.Get("/search").Body+s.Get("/search?q=boom").Body, `"/r/`+id+`"`)
	}
	draft := s.Submit("title = 'boom'\nrun = 'echo boom'", "main.c", "1\n")
	p.finish("boom")
	s.visitor.Get("/r/" + draft.ID)
	if submitFork(s.visitor, draft.ID, forkable, "1\n"); !listed(draft.ID) {
		t.Fatal("a visitor hid a member's draft")
	}
	original := submitFork(s.API, draft.ID, forkable, "1\n")
	p.finish("boom")
	if listed(draft.ID) || !listed(original.ID) {
		t.Error("the draft did not give way")
	}
	s.visitor.Get("/r/"+draft.ID).Want(http.StatusOK, "A later version", original.ID)
	s.visitor.Get("/r/"+original.ID).Want(http.StatusOK, "Earlier draft")
	s.wantWithout("/r/"+original.ID, `id="fork"`)

	// An attempt that ends with no verdict is a draft of the next, which is judged against the original.
	p.leave()
	typo := submitFork(s.API, original.ID, forkable, "2 typo\n")
	s.Post("/api/v1/runs/"+typo.Runs[0].ID+"/cancel", nil)
	if submitFork(stranger, typo.ID, forkable, "3\n"); !listed(typo.ID) {
		t.Fatal("a stranger hid the attempt")
	}
	fix := submitFork(s.API, typo.ID, forkable, "2\n")
	if got := s.wantFork(fix.ID, fork.Testing, ""); got.Original != original.ID || listed(typo.ID) {
		t.Errorf("got %+v", got)
	}
	s.wantWithout("/r/"+original.ID, typo.ID)
	s.Do(http.MethodDelete, "/api/v1/reports/"+fix.ID, nil)
	if !listed(typo.ID) || !listed(original.ID) {
		t.Error("a draft with no successor stayed hidden")
	}
}

func TestTheAttemptAfterAFailedOneIsListedUnderTheFirstReport(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", plainMachine)
	original := s.Submit(forkable, "main.c", "1\n2\n")
	p.finish("boom")
	failed := submitFork(s.API, original.ID, forkable, "one\n2\n")
	p.finish("boom")
	fix := submitFork(s.API, failed.ID, forkable, "one\ntwo\n")
	p.finish("fine")
	s.wantFork(fix.ID, fork.Fix, "")
	s.visitor.Get("/r/"+original.ID).Want(http.StatusOK, failed.ID, fix.ID)
	s.visitor.Get("/r/"+fix.ID+"/fix.patch").Want(http.StatusOK, "+one\n+two\n")

	cutByHand := submitFork(s.API, original.ID, forkable, "1\n")
	p.finish("boom")
	next := submitFork(s.API, cutByHand.ID, forkable, "one\n")
	if got := s.wantFork(next.ID, fork.Testing, ""); got.Original != cutByHand.ID {
		t.Errorf("a fork of a shorter repro is judged against %s", got.Original)
	}
}

func TestAForkOfACopyIsJudgedAgainstTheFirstReportOnceThatHasShownTheBug(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", plainMachine)
	for _, firstPrints := range []string{"boom", "fine"} {
		first := s.Submit(forkable, "main.c", "1\n")
		p.finish(firstPrints)
		copied := submitFork(s.API, first.ID, forkable, "1\n")
		p.finish("boom")
		fix := submitFork(s.API, copied.ID, forkable, "2\n")
		p.finish("fine")
		want := map[string]string{"boom": first.ID, "fine": copied.ID}[firstPrints]
		if got := s.wantFork(fix.ID, fork.Fix, ""); got.Original != want {
			t.Errorf("where the first printed %s, the fix is of %s, not %s", firstPrints, got.Original, want)
		}
	}
}
