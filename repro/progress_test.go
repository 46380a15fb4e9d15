package repro_test

import (
	"slices"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestACaseIsJudgedOnlyWhenItsOutcomeCannotMislead(t *testing.T) {
	script := reprotest.Script{
		Repro: reprotest.Load(t, `run = "x"
repeat = 2
case = [
	{ name = "slow", symptom.metrics = [{ pattern = 'ms=(\d+)', above = 2, relative_to = "fast" }] },
	{ name = "fast", role = "control" },
	{ name = "undeclared" },
]`),
		Attempts: attempts{"slow": reprotest.Prints("ms=9"), "fast": reprotest.Prints("ms=1")},
	}
	record := &repro.Record{Repro: script.Repro}
	for _, e := range script.Events() {
		if err := record.Add(e); err != nil {
			t.Fatal(err)
		}
		result := record.Progress(repro.Result{State: repro.Running})
		if result.Verdict != "" || result.State != repro.Running {
			t.Fatalf("after event %d the result so far is %s, %s", e.Seq, result.State, result.Verdict)
		}
		comparable := len(result.Cases[1].Attempts) == 2
		for name, want := range map[string]bool{"slow": comparable, "fast": comparable, "undeclared": false} {
			if got := record.Judged(result, name); got != want {
				t.Errorf("after event %d, %s is judged: %t", e.Seq, name, got)
			}
		}
	}
}

func TestAReasonNamesItsCasesEvenWhenTheyAreWords(t *testing.T) {
	record := reprotest.Script{
		Repro:    reprotest.Load(t, "run = 'x'\nsymptom.output = 'bad'\ncase = [{ name = 'in' }, { name = 'the bug' }]"),
		Attempts: attempts{"in": reprotest.Prints("bad")},
	}.Record(t)
	result := record.Result()
	want := []repro.Phrase{
		{Text: "The bug shows in "}, {Text: "in", IsCase: true},
		{Text: ", but not in "}, {Text: "the bug", IsCase: true}, {Text: "."},
		{Text: " There is no control, so the symptom may have another cause."},
	}
	if got := record.Explain(result); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	result.Reason = "As another release put it."
	if got := record.Explain(result); !slices.Equal(got, []repro.Phrase{{Text: result.Reason}}) {
		t.Errorf("a stored reason became %v", got)
	}
}
