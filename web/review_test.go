package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

func TestALateDecisionSaysWhatHappenedAndChangesNothing(t *testing.T) {
	s := newSite(t)
	other, _ := s.invite("Grace")
	p := s.connect("rig", plainMachine)
	rejected, cancelled, withdrawn := s.visitor.Submit(oneLine), s.visitor.Submit(oneLine), s.visitor.Submit(oneLine)
	other.Post("/api/v1/reports/"+rejected.ID+"/reject", nil).Want(http.StatusOK, `"state":"cancelled"`)
	other.Post("/api/v1/runs/"+cancelled.Runs[0].ID+"/cancel", nil).Want(http.StatusOK)
	s.As(withdrawn.ManageToken).Post("/api/v1/runs/"+withdrawn.Runs[0].ID+"/cancel", nil).Want(http.StatusOK)
	for id, since := range map[string]string{
		rejected.ID: "Grace read the code", cancelled.ID: "Grace read the code", withdrawn.ID: "Its author cancelled",
	} {
		for _, decision := range []string{"/approve", "/reject"} {
			s.Post("/api/v1/reports/"+id+decision, nil).Want(http.StatusConflict, since)
			s.Post("/r/"+id+decision, nil).Want(http.StatusConflict, since)
			s.Post("/r/"+id+decision, url.Values{"queue": {"1"}}).Want(http.StatusConflict, since, "No code is waiting")
		}
		s.wantWithout("/", id)
		if strings.Contains(s.Get("/r/"+id).Body, "/approve") {
			t.Error("the page offers an approval that would be refused")
		}
	}

	approved := s.visitor.Submit(oneLine)
	other.Post("/api/v1/reports/"+approved.ID+"/approve", nil).Want(http.StatusOK)
	run, _ := p.take("boom")
	s.WaitReason(run, "Running")
	s.Post("/r/"+approved.ID+"/reject", nil).Want(http.StatusConflict, "Grace approved it")
	s.Post("/r/"+approved.ID+"/approve", nil).Want(http.StatusSeeOther)
	if state := s.Run(run).State; state != repro.Running {
		t.Errorf("the run is %s", state)
	}
	s.Do(http.MethodDelete, "/api/v1/reports/"+withdrawn.ID, nil).Want(http.StatusNoContent)
	s.Post("/r/"+withdrawn.ID+"/approve", url.Values{"queue": {"1"}}).Want(http.StatusGone, "taken down", "No code is")
}

func TestSmallerReportsAndContributorsCodeAwaitReviewToo(t *testing.T) {
	s := newSite(t)
	search := s.startSearch()
	smaller := search.win()
	search.finish("boom")
	ada, _ := s.contributor("Ada")
	laptop := s.connectAs(ada, "laptop", plainMachine)
	own := ada.Submit(oneLine)
	atHome, _ := laptop.take("boom")
	s.WaitReason(atHome, "Running")
	s.Get("/review").Want(http.StatusOK, smaller, "Shrunk by a machine", own.ID, "by a contributor", `waiting">2<`)
	if strings.Contains(ada.Get("/").Body, "reviews-waiting") {
		t.Error("a contributor sees the count")
	}
	s.visitor.Get("/r/"+search.original).Want(http.StatusOK, smaller)

	for _, id := range []string{smaller, own.ID} {
		form := url.Values{"once": {keyOf(t, s.Get("/r/"+id), "/reject")}}
		sendThrice(t, http.StatusSeeOther, func() testbed.Reply { return s.Post("/r/"+id+"/reject", form) })
		s.Post("/r/"+id+"/approve", nil).Want(http.StatusConflict, "admin read the code")
	}
	s.Get("/review").Want(http.StatusOK, "No code is waiting")
	s.visitor.Get("/r/"+smaller).Want(http.StatusOK, "did not approve it")
	s.wantWithout("/r/"+search.original, smaller)
	if state := s.Run(atHome).State; state != repro.Running {
		t.Errorf("the run on its author's machine is %s", state)
	}
}

func TestAMemberWorksThroughTheQueue(t *testing.T) {
	s, b := newSite(t), browsertest.New(t)
	b.AllowError("status of 409")
	var ids []string
	for i := range 7 {
		ids = append(ids, testbed.Decode[testbed.Report](s.visitor.Post("/api/v1/reports", map[string]any{
			"files": map[string]string{repro.ManifestName: fmt.Sprintf(
				"title = 'Bug %d'\nrun = 'echo $n'\nparams.n = { default = 1, min = 1, max = 99 }", i+1)},
			"params": map[string]string{"n": "42"},
		}).Want(http.StatusCreated)).ID)
	}
	decide := func(report int, decision, news string) {
		t.Helper()
		b.Click(`[action="/r/` + ids[report-1] + "/" + decision + `"] button`)
		b.WaitText("#decision", news)
	}
	s.signIn(b)
	b.WaitText("#reviews-waiting", "7")
	b.Click(`nav [href="/review"]`)
	b.WaitText("main", "It runs with n=42")
	b.Click(`[rel="next"]`)
	decide(6, "approve", "Bug 6 is approved")
	b.WaitText("main", "Page 2 of 2")
	examine(t, b, "queue")
	if browsertest.Eval[bool](b, `document.querySelector("main .primary").dispatchEvent(
		new MouseEvent("click", {detail: 2, bubbles: true, cancelable: true}))`) {
		t.Error("the second half of a double click approved the next report")
	}
	decide(7, "reject", "Bug 7 is rejected")
	b.WaitText("#reviews-waiting", "5")
	s.Post("/api/v1/reports/"+ids[0]+"/approve", nil).Want(http.StatusOK)
	decide(1, "reject", "admin approved it")
	examine(t, b, "late")
}

func (s *site) signIn(b *browsertest.Browser) {
	b.Open(s.URL + "/signin/" + secretPattern.FindString(s.Post("/members/"+s.memberID("admin")+"/link", nil).Body))
}
