package web

import (
	"net/http"
	"testing"

	"gpurepro/internal/fork"
	"gpurepro/repro"
)

// forkSmaller has a bug shrunk, and forks the smaller report, which nobody has approved.
func (s *site) forkSmaller(beforeFork func(*search)) (found *search, smaller, fix string) {
	found = s.startSearch()
	smaller = found.win()
	found.finish("boom")
	beforeFork(found)
	return found, smaller, submitFork(s.API, smaller, oneLine, "fixed\n").ID
}

// takeTurns does the runs that prove a steady bug gone, after the first of each side.
func (p *peer) takeTurns() {
	for range 3 {
		p.finish("fine")
		p.finish("boom")
	}
}

func TestAFixOfAnUnapprovedSmallerReportShowsOnTheOriginal(t *testing.T) {
	s := newSite(t)
	search, smaller, fix := s.forkSmaller(func(*search) {})
	page := "/r/" + search.original
	search.finish("fine")
	s.wantWithout(page, fix)
	search.takeTurns()
	s.wantFork(fix, fork.Fix, "“box”")
	s.visitor.Get(page).Want(http.StatusOK, `id="smaller-fix"`, "/r/"+fix, "Nobody has confirmed")
	s.Post("/api/v1/reports/"+smaller+"/forks/"+fix+"/confirm", nil).Want(http.StatusOK)
	s.visitor.Get(page).Want(http.StatusOK, "Confirmed by")

	s.Post("/api/v1/reports/"+fix+"/runs", nil)
	search.finish("boom")
	s.wantWithout(page, fix)
}

func TestAForkRunsNoUnapprovedSmallerReportOnAnotherMachine(t *testing.T) {
	s := newSite(t)
	var other *peer
	_, smaller, fix := s.forkSmaller(func(search *search) {
		search.leave()
		other = s.connectWith("other", repro.Features()...)
	})
	other.finish("fine")
	s.wantFork(fix, fork.Testing, "approve the original")
	s.Post("/api/v1/reports/"+smaller+"/approve", nil).Want(http.StatusOK)
	s.wantFork(fix, fork.Testing, "The original is run")
	other.finish("boom")
	other.takeTurns()
	s.wantFork(fix, fork.Fix, "“other”")
}

func TestARejectedSmallerReportIsNeitherRunNorBuiltOn(t *testing.T) {
	s := newSite(t)
	search, smaller, fix := s.forkSmaller(func(*search) {})
	search.finish("fine")
	search.takeTurns()
	s.wantFork(fix, fork.Fix, "")
	late := submitFork(s.API, smaller, oneLine, "fixed too\n").ID
	s.Post("/api/v1/reports/"+smaller+"/reject", nil).Want(http.StatusOK)
	s.wantWithout("/r/"+search.original, fix)

	search.leave()
	s.Post("/api/v1/runs/"+s.Report(late).Runs[0].ID+"/cancel", nil)
	other := s.connectWith("other", repro.Features()...)
	s.Post("/api/v1/reports/"+late+"/runs", nil).Want(http.StatusCreated)
	other.finish("fine")
	s.wantFork(late, fork.Untested, "A member rejected the original")

	if after := submitFork(s.API, smaller, oneLine, "mended\n"); after.Parent != "" {
		t.Errorf("a new report is tied to %s", after.Parent)
	}
}

func TestRejectingASmallerReportCancelsItsQueuedRun(t *testing.T) {
	s := newSite(t)
	search := s.startSearch()
	smaller := search.win()
	search.leave()
	s.Post("/api/v1/reports/"+smaller+"/reject", nil).Want(http.StatusOK)
	if runs := s.Report(smaller).Runs; len(runs) != 1 || runs[0].State != repro.Cancelled {
		t.Errorf("the runs are %+v", runs)
	}
}
