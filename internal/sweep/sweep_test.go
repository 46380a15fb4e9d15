package sweep_test

import (
	"fmt"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/sweep"
	"gpurepro/repro"
)

const manifest = `
run = "./main"
packages = ["pocl=5.0"]
symptom.output = "wrong"
params.n = { default = 8, min = 1, max = 1000 }
params.mode = { default = "slow", choices = ["slow", "fast", "exact"] }
`

var (
	showing = reprotest.Attempt{Output: "wrong"}
	clean   = reprotest.Attempt{}
	failing = reprotest.Attempt{End: repro.End{Exit: 3}}
)

// A history says what the attempts do in a value's runs, which are counted from 0.
type history func(value string, run int) reprotest.Attempt

type finished struct {
	sweep.Result
	plan sweep.Plan
	runs []sweep.Run
}

func newPlan(t reprotest.T, r *repro.Repro, request sweep.Request) sweep.Plan {
	t.Helper()
	values, _ := r.Resolve(nil)
	plan, err := sweep.New(r, values, request)
	if err != nil {
		t.Fatalf("planning %+v: %v", request, err)
	}
	return plan
}

func runSweep(t reprotest.T, manifest string, request sweep.Request, past history) finished {
	t.Helper()
	r := reprotest.Load(t, manifest)
	plan := newPlan(t, r, request)
	var runs []sweep.Run
	counts := map[string]int{}
	for step, more := plan.Next(nil); more; step, more = plan.Next(runs) {
		variant, err := plan.Variant(r, nil, step.Value)
		if err != nil || len(runs) > 300 || step.Rerun != (counts[step.Value] > 0) {
			t.Fatalf("step %d, %+v: %v", len(runs), step, err)
		}
		script := reprotest.Script{
			Repro: variant.Repro, Values: variant.Values, Machine: repro.Machine{Toolkit: variant.Toolkit + ".88"},
			Attempts: map[string][]reprotest.Attempt{"default": {past(step.Value, counts[step.Value])}},
		}
		counts[step.Value]++
		runs = append(runs, plan.Observe(fmt.Sprint("run", len(runs)), step.Value, script.Record(t)))
	}
	return finished{Result: plan.Result(repro.Finished, runs), plan: plan, runs: runs}
}

// drawn gives versions 1.0, 2.0 and so on, which are clean at ".", show the bug at "x", and fail otherwise.
func drawn(picture string, bisect bool) (sweep.Request, history) {
	request := sweep.Request{Package: "pocl", Bisect: bisect}
	attempts := map[string]reprotest.Attempt{}
	for i, mark := range picture {
		version := fmt.Sprint(i+1, ".0")
		request.Values = append(request.Values, version)
		attempts[version] = map[rune]reprotest.Attempt{'.': clean, 'x': showing, '?': failing}[mark]
	}
	return request, func(value string, _ int) reprotest.Attempt { return attempts[value] }
}

func TestTheConclusionSaysWhereTheBugComesAndGoes(t *testing.T) {
	for picture, want := range map[string]string{
		".x..":        "Broke in pocl 2.0, fixed in 3.0",
		"x...":        "Fixed in pocl 2.0",
		".??x":        "Broke between pocl 1.0 and 4.0",
		"?.x?.":       "Broke in pocl 3.0, fixed between 3.0 and 5.0",
		".x.x.x":      "Broke in pocl 2.0, fixed in 3.0, broke in 4.0, fixed in 5.0, and 1 more",
		"xxx":         "The bug shows with every point from pocl 1.0 to 3.0",
		"..?":         "The bug does not show with any point from pocl 1.0 to 2.0 (1 skipped)",
		"?x":          "The bug shows with pocl 2.0 (1 skipped)",
		"??":          "No point could be judged",
		"b.........x": "Broke in pocl 10.0",
		"b.x..": "The ends agree: the bug does not show with pocl 1.0 and 4.0, " +
			"so only a full sweep can find a change",
	} {
		request, past := drawn(strings.TrimPrefix(picture, "b"), picture[0] == 'b')
		if got := runSweep(t, manifest, request, past).Conclusion; got != want {
			t.Errorf("%s gives %q, want %q", picture, got, want)
		}
	}
}

func TestABisectionFindsTheVeryNumber(t *testing.T) {
	got := runSweep(t, manifest, sweep.Request{Param: "n", Bisect: true}, func(n string, _ int) reprotest.Attempt {
		if len(n) == 4 || len(n) == 3 && n >= "300" {
			return showing
		}
		return clean
	})
	if got.Conclusion != "Broke at n = 300" || got.Changes[0].From != "299" || len(got.Points) > 14 {
		t.Errorf("got %+v", got.Result)
	}
}

func TestChoicesAreNamedInTheManifestsOrder(t *testing.T) {
	got := runSweep(t, manifest, sweep.Request{Param: "mode"}, func(mode string, _ int) reprotest.Attempt {
		return map[string]reprotest.Attempt{"fast": showing}[mode]
	})
	if want := "The bug shows with mode = fast, but not with slow and exact"; got.Conclusion != want {
		t.Errorf("got %q", got.Conclusion)
	}
}

func TestARerunThatShowsTheBugMovesTheChange(t *testing.T) {
	request, past := drawn("..x", false)
	got := runSweep(t, manifest, request, func(value string, run int) reprotest.Attempt {
		if value == "2.0" && run > 1 {
			return showing
		}
		return past(value, run)
	})
	if got.Conclusion != "Broke in pocl 2.0" || got.Points[1].Verdict != repro.Intermittent {
		t.Errorf("got %+v", got.Result)
	}
}

func TestAChangeThatRerunsDoNotBearOutIsNotClaimed(t *testing.T) {
	for name, later := range map[string]reprotest.Attempt{"clean": clean, "failing": failing} {
		request, past := drawn(".x", false)
		got := runSweep(t, manifest, request, func(value string, run int) reprotest.Attempt {
			if run > 0 {
				return later
			}
			return past(value, run)
		})
		const want = "Perhaps broke in pocl 2.0, but reruns did not settle it"
		if got.Conclusion != want || len(got.Changes) > 0 || len(got.Unsettled) != 1 {
			t.Errorf("with %s reruns: %+v", name, got.Result)
		}
	}
}

func TestAStoppedSweepClaimsOnlyWhatItConfirmed(t *testing.T) {
	request, past := drawn(".x.", false)
	whole := runSweep(t, manifest, request, past)
	if got := whole.plan.Result(repro.Cancelled, whole.runs[:3]); got.Conclusion != "Stopped before an answer" {
		t.Errorf("before any rerun: %+v", got)
	}
	got := whole.plan.Result(repro.Cancelled, whole.runs[:len(whole.runs)-1])
	if got.Conclusion != "Broke in pocl 2.0; perhaps fixed in pocl 3.0, but reruns did not settle it" {
		t.Errorf("before the last rerun: %+v", got)
	}
}

func TestAnExitStatusWithAnotherErrorIsSkipped(t *testing.T) {
	const byStatus = "run = 'python3 main.py'\nsymptom.exit = 'nonzero'"
	raises := func(line string) reprotest.Attempt {
		return reprotest.Attempt{Output: "Traceback (most recent call last):\n" + line, End: repro.End{Exit: 1}}
	}
	for original, want := range map[string]string{
		"pyopencl._cl.LogicError: bad size": "Broke between numpy 2.0 and 4.0",
		"":                                  "Broke in numpy 3.0", // Only a failed import is known not to be the bug.
	} {
		attempts := map[string]reprotest.Attempt{
			"1.0": raises("ImportError: no such name"), "3.0": raises("AttributeError: no float_"),
			"4.0": raises("pyopencl.LogicError: bad argument"),
		}
		if original != "" {
			attempts[sweep.Original] = raises(original)
		}
		request := sweep.Request{Package: "numpy", Values: []string{"1.0", "2.0", "3.0", "4.0"}}
		got := runSweep(t, byStatus, request, func(value string, _ int) reprotest.Attempt { return attempts[value] })
		first := got.Points[0]
		if got.Conclusion != want || first.Verdict != repro.Inconclusive ||
			!strings.Contains(first.Skipped, "ImportError") {
			t.Errorf("beside %q: %+v", original, got.Result)
		}
	}
}

func TestALostRunIsTriedOnceMore(t *testing.T) {
	plan := newPlan(t, reprotest.Load(t, manifest), sweep.Request{Param: "n", Values: []string{"1", "2", "3"}})
	lost := sweep.Run{Value: "1", State: repro.Lost}
	once, _ := plan.Next([]sweep.Run{lost})
	twice, _ := plan.Next([]sweep.Run{lost, lost})
	if once != (sweep.Step{Value: "1", Rerun: true, Then: "2"}) || twice != (sweep.Step{Value: "2", Then: "3"}) {
		t.Errorf("got %+v, then %+v", once, twice)
	}
}

func TestAPointThatRanWithAnotherToolkitIsSkipped(t *testing.T) {
	r := reprotest.Load(t, "needs = ['cuda']"+manifest)
	plan := newPlan(t, r, sweep.Request{Package: "cuda", Values: []string{"12.4", "13.0"}})
	record := reprotest.Script{Repro: r, Machine: repro.Machine{Toolkit: "13.0.88"}}.Record(t)
	runs := []sweep.Run{plan.Observe("a", "12.4", record), plan.Observe("b", "13.0", record)}
	got := plan.Result(repro.Finished, runs)
	if got.Conclusion != "The bug does not show with CUDA 13.0 (1 skipped)" || got.Points[1].Version != "13.0.88" {
		t.Errorf("got %+v", got)
	}
}

func TestPointsCarryTheSymptomsFigure(t *testing.T) {
	const timed = `
run = "./main"
params.n = { default = 1, min = 1, max = 4 }
symptom.metrics = [{ pattern = 'took (\S+)', above = 2.5 }]`
	got := runSweep(t, timed, sweep.Request{Param: "n"}, func(n string, _ int) reprotest.Attempt {
		return reprotest.Attempt{Output: "took " + n}
	})
	for i, want := range []float64{1, 2, 4} {
		if pt := got.Points[i]; pt.Figure == nil || *pt.Figure != want || pt.Figures["default"] != want {
			t.Errorf("point %d: %+v", i, pt)
		}
	}
	if *got.Measure.Above != 2.5 || got.Conclusion != "Broke at n = 4" {
		t.Errorf("got %+v", got.Result)
	}
}

func TestAChangeListsTheOtherPackagesAndTheInstalledPatch(t *testing.T) {
	r := reprotest.Load(t, manifest)
	plan, _ := newPlan(t, r, sweep.Request{Package: "pocl"}).WithReleases([]string{"3.1.2", "5.0"})
	observe := func(value string, attempt reprotest.Attempt, pins ...repro.Pin) sweep.Run {
		variant, _ := plan.Variant(r, nil, value)
		attempts := map[string][]reprotest.Attempt{"default": {attempt}}
		record := reprotest.Script{Repro: variant.Repro, Attempts: attempts}.Record(t)
		record.Steps[0].End.Lock = &repro.Lock{For: variant.Packages()[0], Conda: pins}
		return plan.Observe(value, value, record)
	}
	pin := func(name, version string) repro.Pin { return repro.Pin{Name: name, Version: version} }
	got := plan.Result(repro.Running, []sweep.Run{
		observe("3.1.2", clean, pin("pocl", "3.1.1"), pin("llvm", "15"), pin("zlib", "1")),
		observe("5.0", showing, pin("pocl", "5.0"), pin("llvm", "16"), pin("zlib", "1"), pin("hwloc", "2"),
			pin("pocl-cpu", "5.0"), pin("xz", "5")),
	}).Unsettled[0]
	if got.From != "3.1.1" || fmt.Sprint(got.Packages) != "[{hwloc  2} {llvm 15 16} {xz  5} {pocl-cpu  5.0}]" {
		t.Errorf("got %+v", got)
	}
}
