package summary

import (
	"slices"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

type attempts = map[string][]reprotest.Attempt

// summarise plays a script, and sums up its cases as they stood when the run was lost after so many attempts.
// With a negative count the run finishes.
func summarise(t *testing.T, manifest string, played attempts, count int) []Case {
	t.Helper()
	script := reprotest.Script{Repro: reprotest.Load(t, "run = 'x'\n"+manifest), Attempts: played}
	record := &repro.Record{Repro: script.Repro}
	for _, e := range script.Events() {
		if len(record.Trials) == count {
			break
		}
		if err := record.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	run := record.Result()
	if count >= 0 {
		run.State = repro.Lost
	}
	var cases []Case
	for _, result := range run.Cases {
		cases = append(cases, Of(record, run, result))
	}
	return cases
}

func wantPhrases(t *testing.T, cases []Case, want ...string) {
	t.Helper()
	var got []string
	for _, c := range cases {
		got = append(got, c.Phrase())
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnOutcomeIsWordedForItsRole(t *testing.T) {
	manifest := `repeat = 2
symptom.output = 'boom'
case = [
	{ name = 'a' }, { name = 'b', role = 'control' },
	{ name = 'c', role = 'workaround' }, { name = 'd', role = 'workaround' }, { name = 'e', role = 'workaround' },
]`
	always, once := reprotest.Prints("boom"), reprotest.Prints("boom", "fine")
	wantPhrases(t, summarise(t, manifest, attempts{"a": always, "d": always, "e": once}, -1),
		"symptom in 2 of 2", "clean", "works", "no help", "symptom in 1 of 2")
}

func TestCleanAttemptsStandWhileTheirCaseIsUnfinished(t *testing.T) {
	manifest := "repeat = 5\nsymptom.output = 'boom'"
	wantPhrases(t, summarise(t, manifest, nil, 0), "not run")
	cases := summarise(t, manifest, nil, 2)
	wantPhrases(t, cases, "unfinished")
	if c := cases[0]; c.Judged || !c.AttemptsJudged {
		t.Errorf("got %+v", c)
	}
}

func TestNothingIsJudgedWithoutASymptomOrAReference(t *testing.T) {
	compared := `symptom.differs = { pattern = 't=(.+)', from = 'b' }
case = [{ name = 'a' }, { name = 'b', role = 'control' }]`
	for _, c := range []Case{
		summarise(t, "", nil, -1)[0],
		summarise(t, compared, attempts{"a": reprotest.Prints("t=1"), "b": reprotest.Prints("t=2")}, 1)[0],
	} {
		if c.Status != NotJudged || c.Judged || c.AttemptsJudged || c.AwaitsReference != (c.Name == "a") {
			t.Errorf("got %+v", c)
		}
	}
}
