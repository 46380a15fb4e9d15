package web

import (
	"net/http"
	"strings"
	"testing"
)

func TestAFilteredSearchShowsTheRunThatPassedTheFilter(t *testing.T) {
	s := newSite(t)
	p := s.connect("rig", gpuMachine)
	report := s.Submit(oneLine)
	p.finish("boom")
	s.Post("/api/v1/reports/"+report.ID+"/runs", struct{}{}).Want(http.StatusCreated)
	clean := p.finish("fine")
	page := s.visitor.Get("/search?verdict=not-reproduced").Want(http.StatusOK, "Not reproduced", "/runs/"+clean)
	if strings.Contains(page.Body, "Reproduced") {
		t.Error("a search for clean runs shows one that reproduced the bug")
	}
}

func TestAPagePastTheResultsLeadsBackToThem(t *testing.T) {
	s := newSite(t)
	s.Submit(oneLine)
	for _, query := range []string{"page=99", "page=2&q=boom"} {
		s.visitor.Get("/search?"+query).Want(http.StatusOK, "The results end before page", "page=1")
	}
}
