package web

import (
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/web/internal/browsertest"
)

func TestAContributorRunsAReportAndTheirForkOnTheirOwnMachine(t *testing.T) {
	testbed.NeedSandbox(t)
	b := browsertest.New(t)
	s := newSite(t)
	ada, _ := s.contributor("Ada")
	report := s.Submit(oneLine)
	b.Open(report.URL)
	b.Click(`nav a[href="/signin"]`)
	b.Type("#token", ada.Token+"\r")
	b.Click(`.actions a[href="/agents#lend"]`)
	b.WaitText("#lend", "Add your machine")

	ada.StartAgent("laptop", "--accept", "approved")
	b.Open(report.URL)
	b.Click(`input[name="mine"] + button`)
	b.WaitText("main", "The bug shows in")
	b.WaitText("main", "No member vouches for it")
	b.WaitUntil(`!document.querySelector("live-run")`)
	checkPage(b, "contributed-run")

	b.Open(s.URL + "/new?from=" + report.ID)
	b.Click(`input[name="unlisted"]`)
	checkPage(b, "contributor-editor")
	b.Click("#run")
	b.WaitText(".report-head", "unlisted")
	b.WaitText("main", "The bug shows in")
	b.WaitUntil(`!document.querySelector("live-run")`)
	checkPage(b, "contributors-unlisted-fork")
	b.Click(`nav a[href="/account/reports"]`)
	b.WaitText(".entries", "unlisted")
	checkPage(b, "my-reports")
}
