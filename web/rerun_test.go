package web

import (
	"net/http"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestAVisitorCancelsTheRerunsThatTheyAskedForAndNoOthers(t *testing.T) {
	s := newSite(t)
	report := s.SubmitPreset("opencl-init")
	page := "/r/" + report.ID
	first := s.visitor.Post(page+"/runs", nil).Want(http.StatusSeeOther)
	second := s.withCookies(first).Post(page+"/runs", nil).Want(http.StatusSeeOther)
	browser := s.withCookies(second)
	anothers := s.visitor.Post(page+"/runs", nil).Header.Get("Location")

	for _, run := range []string{anothers, page + "/runs/" + report.Runs[0].ID} {
		if body := browser.Get(run).Body; strings.Contains(body, "/cancel") || strings.Contains(body, "/delete") {
			t.Errorf("%s offers what the visitor may not do", run)
		}
		browser.Post(run+"/cancel", nil).Want(http.StatusForbidden)
	}
	browser.Post(page+"/delete", nil).Want(http.StatusForbidden)
	for _, run := range []string{first.Header.Get("Location"), second.Header.Get("Location")} {
		browser.Get(run).Want(http.StatusOK, run+"/cancel")
		s.visitor.Post(run+"/cancel", nil).Want(http.StatusUnauthorized)
		browser.Post(run+"/cancel", nil).Want(http.StatusSeeOther)
		s.visitor.Get(run).Want(http.StatusOK, "The visitor who asked for it")
	}
}

func TestARerunsTokenAlsoCancelsItsRetry(t *testing.T) {
	s := newSite(t)
	report := s.SubmitPreset("opencl-init")
	rerun := testbed.Decode[testbed.Report](s.visitor.Post("/api/v1/reports/"+report.ID+"/runs", nil))
	if err := s.db.EndRun(t.Context(), rerun.Runs[0].ID, repro.Lost, "It was lost."); err != nil {
		t.Fatal(err)
	}
	visitor := s.As(rerun.ManageToken)
	visitor.Post("/api/v1/runs/"+s.Report(report.ID).Runs[2].ID+"/cancel", nil).Want(http.StatusOK)
	visitor.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusForbidden)
	s.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)
	visitor.Do(http.MethodGet, "/api/v1/presets", nil).Want(http.StatusUnauthorized)
}
