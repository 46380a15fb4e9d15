package picker

import (
	"maps"
	"net/url"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

type attempts = map[string][]reprotest.Attempt

const (
	repeated    = "run = 'x'\nrepeat = 4\n"
	withControl = "run = 'x'\nrepeat = 2\ncase = [{ name = 'good', role = 'control' }]\n"
)

func ending(ends ...repro.End) (all []reprotest.Attempt) {
	for _, end := range ends {
		all = append(all, reprotest.Attempt{End: end})
	}
	return all
}

// pick submits the first form, with some of its default choices changed, and loads the manifest that comes of it.
func pick(t *testing.T, manifest string, first attempts, only, changes string) (*repro.Repro, error) {
	t.Helper()
	record := reprotest.Script{Repro: reprotest.Load(t, manifest), Attempts: first}.Record(t)
	offer, err := New(record, only)
	if err != nil {
		return nil, err
	}
	offer.Form.Del("peak")
	changed, _ := url.ParseQuery(changes)
	maps.Copy(offer.Form, changed)
	text, err := Apply(record, Essential(offer.Form))
	if err != nil {
		return nil, err
	}
	return reprotest.Load(t, string(text)), nil
}

func TestAPickJudgesTheNextRun(t *testing.T) {
	segv, abort, hung := repro.End{Signal: "SIGSEGV"}, repro.End{Signal: "SIGABRT"}, repro.End{Hung: true}
	prints := reprotest.Prints
	for name, test := range map[string]struct {
		manifest, only, changes string
		first, next, control    []reprotest.Attempt
		shown                   int
	}{
		"a time is loosened": {
			first: prints("start\nFAILED: result wrong after 246.8 ms\nbye"),
			next:  prints("FAILED: result wrong after 9.1 ms", "ok after 3 ms"), shown: 2,
		},
		"a count that varied is loosened, but not to zero": {
			first: prints("mismatches: 0 of 64", "mismatches: 7 of 64", "mismatches: 9 of 64"),
			next:  prints("mismatches: 30 of 64", "mismatches: 0 of 64", "mismatches: 7 of 128", "mismatches: 2 of 64"),
			shown: 2,
		},
		"a steady figure stays": {first: prints("error 700"), next: prints("error 700", "error 2"), shown: 2},
		"a figure is loosened on request": {
			first: prints("error 700"), changes: "loose=1:1:0", next: prints("error 700", "error 2"), shown: 4,
		},
		"a rare line is offered": {
			first: prints("ok", "ok", "it went wrong", "ok"), next: prints("ok", "it went wrong"), shown: 2,
		},
		"an exit status is narrowed by its error": {
			first: []reprotest.Attempt{{Output: "illegal access", End: repro.End{Exit: 1}}},
			next: []reprotest.Attempt{
				{Output: "illegal access", End: repro.End{Exit: 1}}, {Output: "no device", End: repro.End{Exit: 1}},
			},
			shown: 2,
		},
		"every way of failing counts": {
			first: ending(segv, abort, hung, repro.End{}), next: ending(segv, abort, hung, repro.End{}), shown: 3,
		},
		"any crash": {
			first: ending(segv), changes: "ending=signal:SIGSEGV&ending=crash", next: ending(abort, hung), shown: 2,
		},
		"a silent success": {
			first: prints(""), changes: "ending=exit:0", next: ending(repro.End{}, repro.End{Exit: 2}), shown: 2,
		},
		"a failed build": {
			manifest: "build = 'cc'", first: []reprotest.Attempt{{Output: "a.c:1: error: ICE\n1 error", BuildFails: true}},
			next: []reprotest.Attempt{{Output: "a.c:1: error: ICE", BuildFails: true}}, shown: 1,
		},
		"a line in the middle": {
			first: prints(strings.Repeat("a\n", 40) + "odd\n" + strings.Repeat("b\n", 40)), only: "1:41",
			next: prints("odd", "a"), shown: 2,
		},
		"a bound": {
			first: prints("n=5 ms=90"), only: "1:1", changes: "figure=1:1:1&bound=50",
			next: prints("n=5 ms=51", "n=5 ms=49"), shown: 2,
		},
		"a ratio to a case that prints other figures": {
			manifest: withControl, first: prints("n=5 ms=90"), control: prints("n=0 ms=10"),
			only: "1:1", changes: "figure=1:1:1&bound=3&relative_to=good",
			next: prints("n=5 ms=31", "n=5 ms=29"), shown: 1,
		},
		"a difference": {
			manifest: withControl, first: prints("sum=nan"), control: prints("sum=1.0"),
			only: "1:1", changes: "figure=1:1:0&compare=differs&differs_from=good",
			next: prints("sum=1.1", "sum=1.000001"), shown: 1,
		},
		"a control that must be refused": {
			manifest: withControl, first: prints(""), control: ending(repro.End{Exit: 2}),
			changes: "ending=exit:0&clean_exit=2:good", next: prints(""), shown: 2,
		},
		"a program that never exits with 0": {
			manifest: withControl, first: []reprotest.Attempt{{Output: "wrong", End: repro.End{Exit: 9}}},
			changes: "clean_exit=9:default", next: []reprotest.Attempt{{Output: "wrong", End: repro.End{Exit: 9}}},
			shown: 2,
		},
	} {
		if test.manifest == "" {
			test.manifest = repeated
		}
		code, err := pick(t, test.manifest, attempts{"default": test.first, "good": test.control}, test.only, test.changes)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		next := attempts{"default": test.next, "good": test.control}
		result := reprotest.Script{Repro: code, Attempts: next}.Record(t).Result()
		if !result.Verdict.ShowedBug() || result.Cases[0].Shown != test.shown {
			t.Errorf("%s: %s in %d attempts, by\n%s", name, result.Verdict, result.Cases[0].Shown,
				code.Files[repro.ManifestName])
		}
	}
}

func TestNothingIsPickedForAProgramThatLooksHealthy(t *testing.T) {
	for _, output := range []string{"", "start\nall good", "errors: 0"} {
		_, err := pick(t, repeated, attempts{"default": reprotest.Prints(output)}, "", "")
		if err == nil || !strings.Contains(err.Error(), "nothing was picked") {
			t.Errorf("after %q: %v", output, err)
		}
	}
}

func TestAProgramThatNeverEndsIsStoppedUnlessTheHangIsTheBug(t *testing.T) {
	peaks := map[repro.MemoryKind]repro.Peak{repro.AddressSpace: {Bytes: 280 << 20}}
	first := attempts{"default": ending(repro.End{Hung: true, Peaks: peaks})}
	hang, err := pick(t, repeated, first, "", "warm=on")
	if err != nil || hang.Cases[0].StopAfter != 0 || !hang.Cases[0].Symptoms[0].Hang || !hang.Cases[0].Warm {
		t.Errorf("by default: %+v, %v", hang, err)
	}
	memory, err := pick(t, repeated, first, "", "ending=&peak=address-space")
	if err != nil || memory.Cases[0].StopAfter != 2*time.Second || memory.Cases[0].Symptoms[0].Memory.Above != "128MiB" {
		t.Errorf("with a peak: %+v, %v", memory, err)
	}
	sometimes := attempts{"default": ending(repro.End{Hung: true}, repro.End{Exit: 1})}
	exit, err := pick(t, repeated, sometimes, "", "ending=exit:1")
	if err != nil || exit.Cases[0].StopAfter != 0 {
		t.Errorf("with a hang in only some attempts: %+v, %v", exit, err)
	}
}

func TestABoundLiesBetweenTheControlAndTheBug(t *testing.T) {
	for _, control := range []repro.Size{0, 3 << 20, 500 << 20, 900 << 20} {
		peak := Peak{Bug: 1000 << 20, Control: control}
		if bound, err := repro.ParseSize(peak.bound()); err != nil || bound <= control || bound >= peak.Bug {
			t.Errorf("%+v gave %s and %v", peak, peak.bound(), err)
		}
	}
}

func TestAWrongChoiceIsNamed(t *testing.T) {
	for changes, want := range map[string]string{
		"line=":                "nothing was picked",
		"line=1:9":             "line 9 is empty or was not stored",
		"line=3:1":             "an attempt of a bug case",
		"figure=1:1:0":         "give the number that 5 is above",
		"figure=1:1:0&bound=x": "must be a number",
		"stop_after=1h":        "shorter than the timeout",
		"peak=gpu&above-gpu=5": "a size with its unit",
	} {
		first := attempts{"default": reprotest.Prints("n=5"), "good": reprotest.Prints("n=1")}
		if _, err := pick(t, withControl, first, "1:1", changes); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", changes, err)
		}
	}
}
