package views

import (
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/compare"
)

// cutShort is the page of a run that stands in the state after so many of the script's attempts.
func cutShort(t *testing.T, script reprotest.Script, attempts int, state repro.State) ReportPage {
	record := &repro.Record{Repro: script.Repro}
	for _, e := range script.Events() {
		if len(record.Trials) < attempts && record.Add(e) != nil {
			t.Fatalf("event %d was refused", e.Seq)
		}
	}
	p := pageOf(record)
	p.Run.State = state
	return p
}

func wantLabels(t *testing.T, p ReportPage, want ...string) {
	t.Helper()
	var got []string
	e := gatherEvidence(p)
	for _, c := range e.result.Cases {
		got = append(got, e.caseAppearance(c).label)
	}
	if !slices.Equal(got, want) {
		t.Errorf("a run that is %s shows %q, want %q", p.Run.State, got, want)
	}
}

func TestACaseWithAttemptsLeftIsNotCalledClean(t *testing.T) {
	script := reprotest.Script{Repro: reprotest.Load(t, "repeat = 20\n"+findsBoom)}
	wantLabels(t, cutShort(t, script, 3, repro.Running), "Running")
	lost := cutShort(t, script, 3, repro.Lost)
	wantLabels(t, lost, "Unfinished")
	wantText(t, rendered(t, Report(lost)), "0 of 3 attempts (20 planned)")
	side := compare.Side{Run: lost.Run, Record: lost.Record}
	wantText(t, rendered(t, Compare(ComparePage{Comparison: new(compare.Runs(side, side))})), "Unfinished")
}

func TestACaseIsNotJudgedBeforeTheOneThatItIsComparedWith(t *testing.T) {
	for _, symptom := range []string{"metrics = [{ pattern = 't=(.+)', above = 3, relative_to = 'b' }]",
		"differs = { pattern = 't=(.+)', from = 'b' }"} {
		script := reprotest.Script{
			Repro: reprotest.Load(t,
				"run = 'x'\ncase = [{ name = 'a' }, { name = 'b', role = 'control' }]\nsymptom."+symptom),
			Attempts: map[string][]reprotest.Attempt{"a": reprotest.Prints("t=9"), "b": reprotest.Prints("t=1")},
		}
		wantLabels(t, cutShort(t, script, 1, repro.Running), "Not judged", "Waiting")
		if page := rendered(t, Report(cutShort(t, script, 1, repro.Cancelled))); strings.Contains(page, "Failed") {
			t.Errorf("with %s, a case failed for lack of its control", symptom)
		}
		wantLabels(t, cutShort(t, script, 2, repro.Running), "Symptom", "Clean")
	}
}

func TestWithNoSymptomNothingIsCalledClean(t *testing.T) {
	page := rendered(t, Report(pageOf(scripted(t, "run = 'x'", reprotest.Prints("wrong result")))))
	if strings.Contains(page, "Clean") {
		t.Errorf("got %s", page)
	}
}

func TestAWorkaroundIsNoHelpOnlyIfTheSymptomAlwaysShows(t *testing.T) {
	wantLabels(t, pageOf(reprotest.Script{
		Repro: reprotest.Load(t, "repeat = 2\ncase = [{ name = 'a' }, "+
			"{ name = 'b', role = 'workaround' }, { name = 'c', role = 'workaround' }]\n"+findsBoom),
		Attempts: map[string][]reprotest.Attempt{"a": reprotest.Prints("boom"), "b": reprotest.Prints("boom"),
			"c": reprotest.Prints("boom", "fine")},
	}.Record(t)), "Symptom", "No help", "Symptom")
}

func TestTheVerdictSetsOffTheNamesOfCases(t *testing.T) {
	e := gatherEvidence(pageOf(reprotest.Script{
		Repro:    reprotest.Load(t, "case = [{ name = 'bug' }, { name = 'clean', role = 'control' }]\n"+findsBoom),
		Attempts: map[string][]reprotest.Attempt{"bug": reprotest.Prints("boom")},
	}.Record(t)))
	if got := rendered(t, withNames(e.headline())); got != "The bug shows in <code>bug</code>. The control is clean." {
		t.Errorf("got %s", got)
	}
}

func TestANameIsSetOffWhateverItsWords(t *testing.T) {
	cases := "case = [{ name = 'two words' }, { name = 'shows', role = 'workaround' }]\n"
	e := gatherEvidence(pageOf(reprotest.Script{
		Repro:    reprotest.Load(t, cases+findsBoom),
		Attempts: map[string][]reprotest.Attempt{"two words": reprotest.Prints("boom")},
	}.Record(t)))
	want := "The bug shows in <code>two words</code>. There is no control, so the symptom may have another cause. " +
		"The workaround <code>shows</code> works."
	if got := rendered(t, withNames(e.headline())); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEachSymptomNamesAllItsCasesAndGivesItsBound(t *testing.T) {
	record := reprotest.Script{Repro: reprotest.Load(t, `run = 'x'
params.most = { default = 5, min = 1, max = 9 }
symptom.metrics = [{ pattern = '(.+)', above = '$most' }]
case = [{ name = 'a' }, { name = 'b', symptom.exit = 1 }, { name = 'c', symptom.exit = 1 }]`)}.Record(t)
	want := []repro.Field{{Name: "Symptom", Value: "the figure in /(.+)/ is above 5"},
		{Name: "Symptom of b, c", Value: "the exit status is 1"}}
	if got := symptomLines(record); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestADecidingLineThatWasNotStoredLinksToItsStep(t *testing.T) {
	p := pageOf(scripted(t, findsBoom, []reprotest.Attempt{{Output: "boom", End: repro.End{DroppedBytes: 1 << 20}}}))
	p.Run.Cases[0].Attempts[0].Clues[0].Line = 5000
	wantLinksToLand(t, rendered(t, Report(p)))
}

func TestWhatHappenedInAnotherStepIsNotPutDownToTheCase(t *testing.T) {
	attempts := []reprotest.Attempt{{Output: "main.c:1:1: error: no", BuildFails: true}}
	p := pageOf(scripted(t, "build = 'cc main.c'\n"+findsBoom, attempts, "main.c", "int a\n"))
	build := p.Record.Steps[0]
	build.Suspect, build.End.Stopped = "nvcc -G", "we ended it"
	build.Snapshots = []repro.Snapshot{{Process: 9, Name: "cicc"}}
	e := gatherEvidence(p)
	title := build.Title()
	if len(e.messages) > 0 || e.memory[0].title() != title || !strings.HasPrefix(e.caveats()[0], title) {
		t.Errorf("got messages %v, memory of %s and caveats %q", e.messages, e.memory[0].title(), e.caveats())
	}
}

func TestTheFirstScreenPointsToWhatOtherRunsAdd(t *testing.T) {
	p := recordedPage(t, "stream-overlap")
	p.Runs, p.Standings = []store.Run{p.Run}, []store.Run{p.Run}
	if alone := rendered(t, otherRuns(p)); alone != "" {
		t.Errorf("a report's only run has %s", alone)
	}
	diagnosis, fixed := recordedPage(t, "stream-overlap-diagnosis").Run, p.Run
	diagnosis.ID, fixed.Verdict = "diagnosis", repro.NotReproduced
	p.Runs, p.Standings = append(p.Runs, diagnosis, store.Run{RetryOf: p.Run.ID}), []store.Run{fixed}
	wantText(t, rendered(t, otherRuns(p)), "reproduced on 0 of 1 configuration",
		"vanished with CUDA_MODULE_LOADING=EAGER", "another took its place")

	for _, unwitnessed := range []store.Run{{Uploaded: true}, {Contributed: true}} {
		unwitnessed.Result = diagnosis.Result
		p.Runs, p.Standings = []store.Run{p.Run, unwitnessed}, nil
		if notice := rendered(t, otherRuns(p)); notice != "" {
			t.Errorf("a diagnosis that no member vouches for gives %s", notice)
		}
	}
}

func TestCodeThatAwaitsApprovalIsShownWholeWithNothingHidden(t *testing.T) {
	p := pageOf(&repro.Record{Repro: reprotest.Load(t, findsBoom, "main.c", "/* \u202e */ int main;")})
	p.Run.State = repro.AwaitingApproval
	page := rendered(t, Report(p))
	wantText(t, page, "/* ⟨U+202E⟩ */")
	if !strings.Contains(page, `id="f2" open`) {
		t.Error("the manifest is folded away")
	}
}
