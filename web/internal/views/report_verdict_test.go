package views

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/browsertest"
	"gpurepro/web/internal/compare"
)

const raceEndings = "3× SIGABRT, 2× SIGSEGV, 1× timeout, 1× exit 0"

// summaries renders each place in which a run is summed up.
func summaries(t *testing.T, p ReportPage) []string {
	side := compare.Side{Run: p.Run, Record: p.Record}
	return []string{
		rendered(t, runSummary(gatherEvidence(p))),
		rendered(t, Compare(ComparePage{Comparison: new(compare.Runs(side, side))})),
		rendered(t, matrix(p.Record.Repro, []store.Run{p.Run})),
	}
}

func failedBuild(t *testing.T) ReportPage {
	output := "main.c:2:9: error: expected ‘;’ before ‘}’ token\nmake: *** [main] Error 1"
	return pageOf(scripted(t, "build = 'make'\nrun = './main'", []reprotest.Attempt{{BuildFails: true, Output: output}},
		"main.c", "int main() {\nreturn 0 }"))
}

func leak(t *testing.T) ReportPage {
	holding := func(bytes repro.Size) []reprotest.Attempt {
		peaks := map[repro.MemoryKind]repro.Peak{repro.GPUMemory: {Bytes: bytes, Sampled: 2 * time.Second}}
		return []reprotest.Attempt{{End: repro.End{Peaks: peaks, StoppedAsAsked: true}}}
	}
	return pageOf(reprotest.Script{
		Repro: reprotest.Load(t, `run = "./main"
stop_after = "2s"
params.times = { default = 2, min = 1, max = 9 }
symptom.any = [{ crash = true }, { memory = { of = "gpu", above = "$times", relative_to = "frees" } }]
case = [{ name = "leaks", warm = true }, { name = "frees", role = "control" }]`),
		Attempts: map[string][]reprotest.Attempt{"leaks": holding(3 << 30), "frees": holding(512 << 20)},
	}.Record(t))
}

func TestAWarningStandsBesideItsVerdict(t *testing.T) {
	p := pageOf(reprotest.NearMiss(t).Record(t))
	for _, page := range summaries(t, p) {
		wantText(t, page, "Not reproduced", "misses the symptom's pattern only by its digits")
	}
	wantText(t, rendered(t, statusBadge(p.Run.Result)), "Not reproduced · 1 warning")
	if tone := statusAppearance(p.Run.Result).tone; tone != "warn" {
		t.Errorf("the verdict's tone is %q", tone)
	}
	if card := newEvidence(p).caseAppearance(p.Run.Cases[0]); card.label != "Clean" || card.tone != "warn" {
		t.Errorf("the case's card is %+v", card)
	}
}

func TestEverySummaryOfACaseHasItsEndingsRatioAndLastError(t *testing.T) {
	for _, page := range summaries(t, pageOf(reprotest.Race(t).Record(t))) {
		wantText(t, page, raceEndings, "double free or corruption")
	}
	for _, page := range summaries(t, pageOf(reprotest.Slowdown(t).Record(t))) {
		wantText(t, page, "4.00× old (attempts 3.90 to 4.10; 95% interval 3.76 to 4.26)")
	}
}

func TestARunOfReleaseOneGetsItsEndingsFromItsRecord(t *testing.T) {
	p := pageOf(reprotest.Race(t).Record(t))
	attempts := p.Run.Cases[0].Attempts
	for i, a := range attempts {
		attempts[i].Ending, attempts[i].Clues = "", a.Clues[len(a.Clues)-1:]
	}
	pages := summaries(t, p)
	for _, page := range pages[:2] {
		wantText(t, page, raceEndings, "double free or corruption")
	}
	wantText(t, pages[2], "3 of 7") // The matrix loads no records.
	if attempts[0].Ending != "" {
		t.Error("the stored result was changed")
	}
}

func TestOnlyABugWithNoControlOffersToAddOne(t *testing.T) {
	const link = `href="/new?from=report&amp;add=control"`
	for i, script := range []reprotest.Script{reprotest.Race(t), reprotest.Slowdown(t), reprotest.NearMiss(t)} {
		if offered := strings.Contains(rendered(t, Report(pageOf(script.Record(t)))), link); offered != (i == 0) {
			t.Errorf("%s: offered is %t", script.Repro.Title, offered)
		}
	}
}

func TestAFailedBuildIsTheHeadline(t *testing.T) {
	p := failedBuild(t)
	p.Run.Reason = "No symptom is declared, so there is nothing to judge the run by." // as release 1 stored it
	banner := rendered(t, verdictBanner(gatherEvidence(p)))
	wantText(t, banner, "The build failed", "main.c:2:9: error: expected")
	if !strings.Contains(banner, `href="/new?from=report&amp;run=run"`) {
		t.Errorf("nothing leads to the editor in %s", banner)
	}
	expected := scripted(t, "build = 'cc'\nsymptom.build_error = 'error'",
		[]reprotest.Attempt{{BuildFails: true, Output: "error"}})
	if builds := gatherEvidence(pageOf(expected)).failedBuilds(); len(builds) > 0 {
		t.Error("a build error that is the bug is taken for a mistake")
	}
}

func TestCasesThatTakeTurnsAreAllRunning(t *testing.T) {
	script := reprotest.Script{InTurns: true,
		Repro: reprotest.Load(t, "build = 'cc'\nrepeat = 3\ncase = [{ name = 'a' }, { name = 'b' }]\n"+findsBoom)}
	wantLabels(t, cutShort(t, script, 1, repro.Running), "Running", "Waiting")
	wantLabels(t, cutShort(t, script, 3, repro.Running), "Running", "Running")
	wantLabels(t, cutShort(t, script, 5, repro.Running), "Clean", "Running")
	script.Attempts = map[string][]reprotest.Attempt{"a": {{BuildFails: true}}}
	wantLabels(t, cutShort(t, script, 2, repro.Running), "Failed", "Running")
}

func TestTheLogKeepsACasesStepsTogetherAndOpensAtAnAttempt(t *testing.T) {
	p := pageOf(reprotest.Slowdown(t).Record(t))
	var titles []string
	for _, x := range gatherEvidence(p).logExcerpts() {
		titles = append(titles, x.step.Title())
		if x.step.WarmUp && (x.unfolded() || x.outcome != "") {
			t.Errorf("%s is shown as an attempt", x.step.Title())
		}
	}
	want := []string{"new · warm-up", "new · attempt 1", "old · warm-up", "old · attempt 1"}
	if !slices.Equal(titles, want) {
		t.Errorf("the log has %q", titles)
	}
	if log, err := NewLogPage(p, nil); err != nil || log.step.Title() != "new · attempt 1" {
		t.Errorf("%v: the full log opens at %s", err, log.step.Title())
	}
}

func TestAMemorySymptomShowsItsPeaksFirst(t *testing.T) {
	p := leak(t)
	wantText(t, rendered(t, Report(p)), "3.0 GiB", "512 MiB", "A lower bound, sampled for 2 s",
		"or the peak GPU memory is above 2 times that of frees", "Stopped after2s", "one unjudged attempt")
	if first := gatherEvidence(p).parts()[0].id; first != "memory" {
		t.Errorf("the first part is %s", first)
	}
}

func TestTheMemoryLimitPutsMemoryFirst(t *testing.T) {
	for name, end := range map[string]repro.End{
		"today":     {Stopped: "worded in any way", AtMemoryLimit: true},
		"release 1": {Stopped: "we ended it at the memory limit of 8.0 GiB"},
	} {
		record := scripted(t, findsBoom, []reprotest.Attempt{{End: end}})
		record.Steps[0].Snapshots = []repro.Snapshot{{VmRSS: 1}}
		if first := gatherEvidence(pageOf(record)).parts()[0].id; first != "memory" {
			t.Errorf("%s: the first part is %s", name, first)
		}
	}
}

func TestQualifiedVerdictsAreAccessibleAndFitAPhone(t *testing.T) {
	b := browsertest.New(t)
	for _, p := range []ReportPage{
		pageOf(reprotest.NearMiss(t).Record(t)), pageOf(reprotest.Race(t).Record(t)), failedBuild(t), leak(t),
	} {
		p.Standings = []store.Run{p.Run}
		b.Open(serveStill(t, p))
		b.CheckAccessibility()
		b.CheckNarrow()
	}
}
