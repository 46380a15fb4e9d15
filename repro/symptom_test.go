package repro_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func peak(kind repro.MemoryKind, p repro.Peak) repro.End {
	return repro.End{Peaks: map[repro.MemoryKind]repro.Peak{kind: p}}
}

func TestCrashesAlternativesMemoryAndCleanExitsDecideAnOutcome(t *testing.T) {
	const symptom, clean, failed = repro.Symptomatic, repro.Clean, repro.Failed
	const either = `symptom.any = [{ crash = true }, { hang = true }]`
	const memory = `symptom.memory = { of = "gpu", above = "1 MiB" }`
	for _, c := range []struct {
		manifest, output string
		end              repro.End
		want             repro.Outcome
	}{
		{`symptom.crash = true`, "", repro.End{Signal: "SIGBUS"}, symptom},
		{`symptom.crash = true`, "", repro.End{Signal: "SIGKILL"}, failed},
		{`symptom.crash = true`, "", repro.End{Exit: 139}, failed},
		{either, "", repro.End{Hung: true}, symptom},
		{either, "", repro.End{Signal: "SIGABRT"}, symptom},
		{either, "", repro.End{Exit: 1}, failed},
		{either, "", repro.End{}, clean},
		{either + "\nsymptom.output = 'go'", "go", repro.End{Hung: true}, symptom},
		{either + "\nsymptom.output = 'go'", "stop", repro.End{Hung: true}, failed},
		{`symptom.any = [{ output = 'a' }, { output = 'b' }]`, "b", repro.End{}, symptom},
		{`symptom.any = [{ output = 'a' }, { metrics = [{ pattern = '=(\d)', above = 1 }] }]`, "b", repro.End{}, failed},
		{memory, "", peak("gpu", repro.Peak{Bytes: 2 << 20}), symptom},
		{memory, "", peak("gpu", repro.Peak{Bytes: 1 << 20, Exact: true}), clean},
		{memory, "", peak("gpu", repro.Peak{Bytes: 1 << 20, Sampled: 2 * time.Second}), clean},
		{memory, "", peak("gpu", repro.Peak{Bytes: 1 << 20, Sampled: time.Second / 2}), failed},
		{memory, "", peak("resident", repro.Peak{Bytes: 2 << 20, Exact: true}), failed},
		{"symptom.exit = 0\nclean_exit = 2", "", repro.End{Exit: 2}, clean},
		{"symptom.exit = 0\nclean_exit = 2", "", repro.End{}, symptom},
		{"symptom.exit = 0\nclean_exit = 2", "sh: 1: Syntax error: \"(\" unexpected", repro.End{Exit: 2}, failed},
		{"symptom.output = 'bad'\nclean_exit = 2", "", repro.End{}, failed},
		{"symptom.output = 'bad'\nstop_after = '1s'", "", repro.End{StoppedAsAsked: true}, clean},
	} {
		result := judged(t, "run = 'x'\n"+c.manifest, attempts{"default": {{Output: c.output, End: c.end}}})
		if got := result.Cases[0]; got.Outcome != c.want {
			t.Errorf("%s\nwith %q and %+v: %+v, want %s", c.manifest, c.output, c.end, got.Attempts, c.want)
		}
	}
}

func TestABuildErrorMayBeOneOfTheAlternatives(t *testing.T) {
	const manifest = "build = 'x'\nrun = 'x'\nrepeat = 3\nsymptom.any = [{ build_error = 'ICE' }, { output = 'wrong' }]"
	result := judged(t, manifest, attempts{"default": {{BuildFails: true, Output: "ICE"}, {Output: "wrong"}, {Output: "ICE"}}})
	if c := result.Cases[0]; c.Shown != 2 || c.Attempts[2].Outcome != repro.Clean {
		t.Errorf("got %+v", c.Attempts)
	}
}

func TestAPeakIsComparedOnlyWithAReliableOne(t *testing.T) {
	const manifest = `run = 'x'
symptom.memory = { of = "gpu", above = 2, relative_to = "old" }
case = [{ name = "old", role = "control" }]`
	for sampled, want := range map[time.Duration]repro.Verdict{0: repro.Inconclusive, time.Minute: repro.Reproduced} {
		result := judged(t, manifest, attempts{
			"default": {{End: peak("gpu", repro.Peak{Bytes: 300})}},
			"old":     {{End: peak("gpu", repro.Peak{Bytes: 100, Sampled: sampled})}},
		})
		if result.Verdict != want {
			t.Errorf("sampled for %s: %s: %s", sampled, result.Verdict, result.Reason)
		}
	}
}

func TestAToleranceComparesNumbers(t *testing.T) {
	const manifest = `run = 'x'
symptom.differs = { pattern = 'sum=(\S+)', from = "cpu", tolerance = 1e-3 }
case = [{ name = "cpu", role = "control" }]`
	const symptom, clean, failed = repro.Symptomatic, repro.Clean, repro.Failed
	for _, c := range []struct {
		got, reference string
		want           repro.Outcome
	}{
		{"1000.9", "1e3", clean}, {"1001.1", "1000", symptom}, {"-1000.9", "-1000", clean}, {"0", "-0.0", clean},
		{"1e-30", "0", symptom}, {"-nan", "1", symptom}, {"1", "nan", symptom}, {"-nan", "NaN", clean},
		{"inf", "Inf", clean}, {"1e300", "inf", symptom}, {"-inf", "inf", symptom}, {"oops", "1", failed}, {"1", "oops", failed},
	} {
		played := attempts{"default": reprotest.Prints("sum=" + c.got), "cpu": reprotest.Prints("sum=" + c.reference)}
		if got := judged(t, manifest, played).Cases[0]; got.Outcome != c.want {
			t.Errorf("%s beside %s: %+v, want %s", c.got, c.reference, got.Attempts, c.want)
		}
	}
}

func TestACaseCountsEveryWayThatItsAttemptsEnded(t *testing.T) {
	abort, segfault := reprotest.Attempt{End: repro.End{Signal: "SIGABRT"}}, reprotest.Attempt{End: repro.End{Signal: "SIGSEGV"}}
	played := attempts{"default": {{}, segfault, abort, abort, {End: repro.End{Hung: true}}, abort, segfault}}
	const want = "3× SIGABRT, 2× SIGSEGV, 1× exit 0, 1× timeout"
	if got := judged(t, "run = 'x'\nrepeat = 7\nsymptom.signal = 'SIGABRT'", played).Cases[0].Endings(); got != want {
		t.Errorf("got %q", got)
	}
	if got := judged(t, "run = 'x'\nrepeat = 2", nil).Cases[0].Endings(); got != "" {
		t.Errorf("attempts that ended alike gave %q", got)
	}
}

func TestAnEndingComesWithTheLastErrorLines(t *testing.T) {
	end := repro.End{Signal: "SIGABRT", LastErrors: []repro.Match{{Line: 1, Text: "terminate called"}, {Line: 2, Text: "what(): no"}}}
	end.LastLine = &end.LastErrors[1]
	result := judged(t, "run = 'x'\nsymptom.crash = true", attempts{"default": {{End: end}}})
	want := []repro.Clue{{Line: 1, Text: "terminate called"}, {Line: 2, Text: "what(): no"}, {Remark: "ended with SIGABRT"}}
	if got := result.Cases[0].Attempts[0].Clues; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnAppendedControlKeepsTheDefaultBugCase(t *testing.T) {
	r := reprotest.Load(t, "run = 'x'\nsymptom.exit = 1\n[[case]]\nname = 'fine'\nrole = 'control'\nrun = 'y'")
	if len(r.Cases) != 2 || r.Cases[0].Name != "default" || r.Cases[0].Role != repro.Bug || len(r.Cases[1].Symptoms) != 1 {
		t.Errorf("got %+v", r.Cases)
	}
	_, err := repro.DefaultLimits().Admit(reprotest.Files(repro.ManifestName,
		"run = 'x'\n[[case]]\nname = 'fine'\nrole = 'control'\nrepeat = 5000"))
	if err == nil || !strings.Contains(err.Error(), "line 5: case.repeat") {
		t.Errorf("a limit in that control gave %v", err)
	}
}
