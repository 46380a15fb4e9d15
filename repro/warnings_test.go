package repro_test

import (
	"math"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func wantWarning(t *testing.T, result repro.Result, text string) {
	t.Helper()
	if got := strings.Join(result.Warnings, "\n"); !strings.Contains(got, text) || text == "" && got != "" {
		t.Errorf("want a warning with %q, got %q", text, got)
	}
}

func TestAVerdictSaysHowSureItIs(t *testing.T) {
	for manifest, want := range map[string]string{
		"symptom.exit = 0":               "The bug shows in default. There is no control, so the symptom may have another cause.",
		"symptom.exit = 1":               "The bug does not show in default.",
		"symptom.exit = 1\nrepeat = 20":  "The bug does not show in default. 20 clean attempts cannot rule out a bug that shows in up to 14% of attempts.",
		"symptom.exit = 1\nrepeat = 999": "The bug does not show in default. 999 clean attempts cannot rule out a bug that shows in up to 0.3% of attempts.",
	} {
		if got := judged(t, "run = 'x'\n"+manifest, nil).Reason; got != want {
			t.Errorf("%q gave %q", manifest, got)
		}
	}
}

func TestAFailedBuildIsTheHeadlineWithNoSymptom(t *testing.T) {
	broken := attempts{"default": {{BuildFails: true}}}
	for more, want := range map[string]string{
		"": "Nothing can be concluded, because the build failed.",
		"case = [{ name = 'a', role = 'control' }]": "Nothing can be concluded, because the build of default failed.",
	} {
		if got := judged(t, "build = 'x'\nrun = 'x'\n"+more, broken).Reason; got != want {
			t.Errorf("%q gave %q", more, got)
		}
	}
}

func TestAHiddenPathTakesAwayOnlyNotReproduced(t *testing.T) {
	hidden := []string{"/some/folder"}
	const manifest = "run = 'x'\nsymptom.output = 'bad'"
	clean := judged(t, manifest, attempts{"default": {{Hidden: hidden}}})
	if clean.Verdict != repro.Inconclusive || !strings.Contains(clean.Reason, "/some/folder") || !strings.Contains(clean.Reason, "--expose") {
		t.Errorf("%s: %s", clean.Verdict, clean.Reason)
	}
	wantWarning(t, clean, "")
	shown := judged(t, manifest, attempts{"default": {{Output: "bad", Hidden: hidden}}})
	if shown.Verdict != repro.Reproduced {
		t.Errorf("%s: %s", shown.Verdict, shown.Reason)
	}
	wantWarning(t, shown, "/some/folder")
}

func TestANearMissAndAHiddenSignalAreWarnedOf(t *testing.T) {
	missed := repro.End{NearMisses: map[string]repro.Match{"after 5 ms": {Line: 1, Text: "FAILED after 6 ms"}}}
	const manifest = "run = 'x'\nsymptom.output = 'after 5 ms'\ncase = [{ name = 'fine', role = 'control' }]"
	wantWarning(t, judged(t, manifest, attempts{"default": {{End: missed}}}), "“FAILED after 6 ms”, which misses")
	wantWarning(t, judged(t, manifest, attempts{"fine": {{End: missed}}}), "")

	wrapped := attempts{"default": {{End: repro.End{SignalLine: &repro.Match{Line: 1, Group: "SIGSEGV"}}}}}
	wantWarning(t, judged(t, "run = 'x'\nsymptom.crash = true", wrapped), "hides the signal")
	wantWarning(t, judged(t, "run = 'x'\nsymptom.signal = 'SIGBUS'", wrapped), "")
}

func TestAWarmUpIsNotJudgedButItsSymptomIsWarnedOf(t *testing.T) {
	result := reprotest.Script{
		Repro:   reprotest.Load(t, "run = 'x'\nwarm = true\nsymptom.output = 'bad'"),
		WarmUps: map[string]reprotest.Attempt{"default": {Output: "bad"}},
	}.Record(t).Result()
	if result.Verdict != repro.NotReproduced || len(result.Cases[0].Attempts) != 1 {
		t.Errorf("%s: %+v", result.Verdict, result.Cases)
	}
	wantWarning(t, result, "warm may hide the bug")
}

func TestARatioComesWithItsSpreadAndInterval(t *testing.T) {
	script := reprotest.Script{InTurns: true, Repro: reprotest.Load(t, `run = 'x'
repeat = 3
symptom.metrics = [{ pattern = '(\S+)', above = 1.5, relative_to = "old" }]
case = [{ name = "old", role = "control" }]`)}

	// The logarithms have the mean ln 4 and the deviation ln 2, and t is 4.303 with two degrees of freedom.
	script.Attempts = attempts{"default": reprotest.Prints("20", "40", "80"), "old": reprotest.Prints("10")}
	noisy := script.Record(t).Result()
	ratio, margin := noisy.Cases[0].Ratios[0], math.Exp(4.303*math.Ln2/math.Sqrt(3))
	if math.Abs(ratio.Value-4) > 1e-9 || ratio.Spread != [2]float64{2, 8} || math.Abs(ratio.Interval[1]-4*margin) > 0.01 {
		t.Errorf("got %s", ratio.Describe())
	}
	wantWarning(t, noisy, "default is 4.00× old (attempts 2.00 to 8.00; 95% interval 0.715 to 22.4). That interval spans")

	script.Attempts["default"] = reprotest.Prints("39", "40", "41")
	wantWarning(t, script.Record(t).Result(), "")
	script.InTurns = false
	wantWarning(t, script.Record(t).Result(), "did not take turns")
}

func TestAFewSlowAttemptsThatNoiseMayExplainAreNoBug(t *testing.T) {
	script := reprotest.Script{InTurns: true, Repro: reprotest.Load(t, `run = 'x'
repeat = 5
symptom.metrics = [{ pattern = '(\S+)', above = 1.3, relative_to = "old" }]
case = [{ name = "old", role = "control" }]`)}
	for figures, want := range map[string]repro.Verdict{
		"20 10 10 10 10": repro.Inconclusive,
		"20 20 10 10 10": repro.Inconclusive,
		"20 20 19 21 12": repro.Intermittent,
	} {
		script.Attempts = attempts{"default": reprotest.Prints(strings.Fields(figures)...), "old": reprotest.Prints("10")}
		if got := script.Record(t).Result(); got.Verdict != want {
			t.Errorf("%s: %s: %s", figures, got.Verdict, got.Reason)
		}
	}
}

func TestAnOutlierThatAlonePassesARatiosBoundIsWarnedOf(t *testing.T) {
	script := reprotest.Script{InTurns: true, Repro: reprotest.Load(t, `run = 'x'
repeat = 8
symptom.metrics = [{ pattern = '(\S+)', above = 1.5, relative_to = "old" }]
case = [{ name = "old", role = "control" }]`)}
	script.Attempts = attempts{
		"default": reprotest.Prints("10", "10", "16", "10", "10", "10", "10", "10"), "old": reprotest.Prints("10"),
	}
	wantWarning(t, script.Record(t).Result(), "Only outlying attempts passed")
}
