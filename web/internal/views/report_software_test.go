package views

import (
	"fmt"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestWhatDiffersLeadsAndMuchSoftwareLeavesThePageSmall(t *testing.T) {
	script := reprotest.Script{
		Repro:    reprotest.Load(t, "run = 'x'\ncase = [{ name = 'new' }, { name = 'old' }]"),
		Attempts: map[string][]reprotest.Attempt{},
	}
	without := len(rendered(t, Report(pageOf(script.Record(t)))))
	for name, version := range map[string]string{"new": "2.4.0", "old": "1.26.4"} {
		var seen []repro.Software
		for i := range 250 {
			seen = append(seen, repro.Software{Name: fmt.Sprint("package-", i), Version: "1.0"})
		}
		seen = append(seen, repro.Software{Name: "numpy", Version: version}, repro.Software{Name: name, Version: "1"})
		script.Attempts[name] = []reprotest.Attempt{{End: repro.End{Seen: seen}}}
	}
	page := rendered(t, Report(pageOf(script.Record(t))))

	wantText(t, page, "numpy 1.26.4, package-0 1.0", "and 248 more", "2.4.0 in new; 1.26.4 in old")
	if !strings.Contains(page, "<strong>numpy 2.4.0</strong>") || len(page)-without > 6<<10 {
		t.Errorf("the software takes %d bytes:\n%s", len(page)-without, page)
	}
}

func TestAnInstallUnderWayIsTheHeadline(t *testing.T) {
	record := &repro.Record{Repro: reprotest.Load(t, "packages = ['pocl']\nrun = 'x'"), Start: &repro.Start{}}
	record.Steps = []*repro.Step{{Number: 1, Begin: repro.Begin{
		Purpose: repro.Purpose{Case: "default"}, Install: true, Build: true, Command: "install pocl from conda-forge",
	}}}
	wantText(t, rendered(t, Report(pageOf(record))), "Installing pocl from conda-forge…")
	if card := newEvidence(pageOf(record)).caseAppearance(record.Result().Cases[0]); card.label != "Installing" {
		t.Errorf("the case's card is %+v", card)
	}
}
