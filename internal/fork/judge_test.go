package fork

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

// A world carries out the steps that Judge asks for, with runs that the real rules have judged.
type world struct {
	t      *testing.T
	code   *repro.Repro
	change Change
	runs   Runs
	now    time.Time
	agent  string
}

// A behaviour makes the result of one run.
type behaviour func(w *world) repro.Result

func newWorld(t *testing.T, repeat int) *world {
	code := edited(t, "repeat = 2", fmt.Sprint("repeat = ", repeat)).Repro
	return &world{t: t, code: code, change: Change{Kind: Code}, runs: Runs{ShownIn: []string{"bug"}}, agent: "a"}
}

func does(caseName string, attempts ...reprotest.Attempt) behaviour {
	return func(w *world) repro.Result {
		script := reprotest.Script{Repro: w.code, Attempts: map[string][]reprotest.Attempt{caseName: attempts}}
		return script.Record(w.t).Result()
	}
}

var (
	wrong, right = reprotest.Attempt{Output: "wrong sum: 4"}, reprotest.Attempt{}
	shows, clean = does("bug", wrong), does("bug", right)
	crashes      = does("bug", reprotest.Attempt{End: repro.End{Signal: "SIGSEGV"}})
)

func with(b behaviour, declared int, software repro.Software) behaviour {
	return func(w *world) repro.Result {
		result := b(w)
		result.Cases[0].Software, result.Cases[0].Declared = []repro.Software{software}, declared
		return result
	}
}

func ends(state repro.State) behaviour {
	return func(*world) repro.Result { return repro.Result{State: state} }
}

func (w *world) add(to *[]Run, trial string, b behaviour) {
	run := Run{Result: b(w), Trial: trial, AgentID: w.agent, Agent: w.agent, Started: w.now}
	w.now = w.now.Add(time.Second)
	run.ID, run.Ended = fmt.Sprint(w.now.Unix()), w.now
	*to = append(*to, run)
}

// test runs the fork, and then all that follows from it.
func (w *world) test(original, fork behaviour) Result {
	w.add(&w.runs.Fork, "", fork)
	for {
		result, steps := Judge(w.change, w.runs)
		if len(steps) == 0 {
			return result
		}
		if steps[0].Original {
			w.add(&w.runs.Original, steps[0].Trial, original)
		} else {
			w.add(&w.runs.Fork, steps[0].Trial, fork)
		}
	}
}

func (w *world) want(got Result, outcome Outcome, says string, originalRuns, forkRuns int) {
	w.t.Helper()
	if got.Outcome != outcome || !strings.Contains(got.Headline+". "+got.Reason, says) ||
		len(w.runs.Original) != originalRuns || len(w.runs.Fork) != forkRuns {
		w.t.Errorf("got %+v after %d and %d runs; want %s with %q after %d and %d",
			got, len(w.runs.Original), len(w.runs.Fork), outcome, says, originalRuns, forkRuns)
	}
}

func TestOneTrial(t *testing.T) {
	old, latest := repro.Software{Name: "pocl", Version: "5.0"}, repro.Software{Name: "pocl", Version: "6.0"}
	for _, test := range []struct {
		original, fork         behaviour
		outcome                Outcome
		says                   string
		originalRuns, forkRuns int
	}{
		{shows, clean, Fix, "in 5 of 5 attempts, and this fork in 0 of 5", 1, 1},
		{shows, shows, NotAFix, "still shows in bug (5 of 5", 0, 1},
		{shows, crashes, NotAFix, "bug fails in another way (SIGSEGV)", 1, 1},
		{shows, does("bug", reprotest.Attempt{BuildFails: true}), NotAFix, "failed build", 1, 1},
		{shows, does("control", wrong), NotAFix, "the control control shows the symptom", 1, 1},
		{shows, does("control", reprotest.Attempt{End: repro.End{Exit: 1}}), NotAFix, "fails (exit 1)", 1, 1},
		{crashes, crashes, Untested, "original's run on the machine “a” ended as inconclusive", 1, 1},
		{clean, clean, Untested, "does not show the bug on the machine “a”", 1, 1},
		{shows, ends(repro.Errored), Untested, "ended as error", 0, 1},
		{ends(repro.Cancelled), clean, Untested, "ended as cancelled", 1, 1},
		{with(shows, 1, old), with(clean, 1, latest), Untested, "pocl 6.0, not 5.0", 1, 1},
		{with(shows, 0, old), with(clean, 0, latest), Untested, "pocl 6.0, not 5.0", 1, 1},
		{with(shows, 1, old), clean, Untested, "same software", 1, 1},
		{with(shows, 0, old), clean, Fix, "", 1, 1},
		{does("bug", wrong, right, right, right, right), clean, Fix, "5 of 25 attempts, and this fork in 0 of 30", 5, 6},
	} {
		w := newWorld(t, 5)
		w.want(w.test(test.original, test.fork), test.outcome, test.says, test.originalRuns, test.forkRuns)
	}
}

func TestOneCleanAttemptIsNoProof(t *testing.T) {
	w := newWorld(t, 1)
	w.want(w.test(shows, clean), Fix, "4 of 4 attempts, and this fork in 0 of 4", 4, 4)
}

func TestTheOriginalIsSparedOnlyWhereItHasJustShownTheBug(t *testing.T) {
	for _, test := range []struct {
		agent        string
		ago          time.Duration
		originalRuns int
	}{{"a", time.Second, 1}, {"a", time.Hour, 2}, {"b", time.Second, 2}} {
		w := newWorld(t, 5)
		w.add(&w.runs.Original, "", shows)
		w.agent, w.now = test.agent, w.now.Add(test.ago)
		w.want(w.test(shows, clean), Fix, "", test.originalRuns, 1)
	}
}

func TestABugThatWentAwayByItselfIsNotFixed(t *testing.T) {
	for _, ago := range []time.Duration{time.Second, time.Hour} {
		w := newWorld(t, 5)
		w.add(&w.runs.Original, "", shows)
		w.add(&w.runs.Original, "", clean)
		w.now = w.now.Add(ago)
		if got := w.test(clean, clean); got.Outcome != Untested || len(w.runs.Original) > 2+maxTries {
			t.Errorf("got %+v after %d runs", got, len(w.runs.Original))
		}
	}
}

func TestABugTooRareToRuleOutIsNotFixed(t *testing.T) {
	w := newWorld(t, 1)
	runs := 0
	rare := func(w *world) repro.Result {
		runs++
		return map[bool]behaviour{true: shows, false: clean}[runs%maxTries == 1](w)
	}
	w.want(w.test(rare, clean), Untested, "Give the original a higher repeat", 21, maxRuns)
}

func TestAForkThatIsAsRacyAsItsOriginalSeldomPasses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const trials = 200
	first := newWorld(t, 1)
	results := map[bool]repro.Result{true: shows(first), false: clean(first)}
	for _, rate := range []float64{0.1, 0.3, 0.5, 0.9} {
		racy := func(*world) repro.Result { return results[random.Float64() < rate] }
		passed := 0
		for range trials {
			if w := *first; w.test(racy, racy).Outcome == Fix {
				passed++
			}
		}
		if passed > trials*3/100 {
			t.Errorf("at a rate of %v, %d of %d were called a fix", rate, passed, trials)
		}
	}
}

func TestALaterRunCanDisproveAFixButNotUnsettleIt(t *testing.T) {
	w := newWorld(t, 5)
	w.test(shows, clean)
	w.agent = "b"
	w.want(w.test(clean, clean), Fix, "“a”", 1, 2)
	w.want(w.test(crashes, crashes), Fix, "“a”", 1, 3)
	w.want(w.test(shows, shows), NotAFix, "On the machine “b”, the bug still shows", 1, 4)
}

func TestOtherPackagesAreNamedAndAreNoFix(t *testing.T) {
	w := newWorld(t, 5)
	w.change.Kind = Packages
	numpy := func(version string) repro.Software { return repro.Software{Name: "numpy", Version: version} }
	w.want(w.test(with(shows, 1, numpy("2.1")), with(clean, 1, numpy("1.26"))), Gone, "Gone with numpy 1.26.", 1, 1)
}

func TestAnOriginalThatNeverShowedItsBugHasOnlyVariants(t *testing.T) {
	w := newWorld(t, 5)
	w.runs.ShownIn = nil
	w.want(w.test(clean, clean), Variant, "nothing to fix", 0, 1)
}

func TestAFixSaysWhichCaseItWasNotTestedOn(t *testing.T) {
	w := newWorld(t, 5)
	w.runs.ShownIn = []string{"bug", "rare"}
	got := w.test(shows, clean)
	if got.Outcome != Fix || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "the bug in rare before") {
		t.Errorf("got %+v", got)
	}
}

func TestAFixOwnsUpToASymptomInARunThatDidNotCount(t *testing.T) {
	cutShort := func(w *world) repro.Result {
		result := shows(w)
		result.State, result.Verdict = repro.Cancelled, ""
		return result
	}
	for _, test := range []struct {
		earlier  behaviour
		warnings int
	}{{cutShort, 1}, {ends(repro.Cancelled), 0}} {
		w := newWorld(t, 5)
		w.test(shows, test.earlier)
		got := w.test(shows, clean)
		named := strings.Contains(strings.Join(got.Warnings, ""), "Its run "+w.runs.Fork[0].ID+" showed the symptom")
		if got.Outcome != Fix || len(got.Warnings) != test.warnings || named != (test.warnings > 0) {
			t.Errorf("got %+v", got)
		}
	}
}
