package runner

import (
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestEachAttemptStartsFromWhatItsOwnWarmUpLeft(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		for ending, manifest := range map[string]string{
			"true":          "",
			"kill -SEGV $$": "",
			"sleep 60":      "stop_after = '500ms'",
			"sleep 61":      "timeout = '500ms'",
			"exit 0":        "build = 'true'\nsymptom.build_error = 'x'",
		} {
			got := record(t, r, jobOf(manifest+`
				warm = true
				repeat = 2
				run = 'echo left: $(cat ~/log $TMPDIR/log log 2>&-); echo $N | tee -a ~/log log >>$TMPDIR/log; `+ending+`'
				case = [{ name = "a", env.N = "a" }, { name = "b", env.N = "b" }, { name = "cold", warm = false }]`))
			for _, step := range got.Steps {
				want := "left: " + step.Case
				if step.WarmUp || step.Case == "cold" {
					want = "left:"
				}
				if !step.Build && !step.Inspected && step.End.LastLine.Text != want {
					t.Errorf("before %s, %s printed %q", ending, step.Title(), step.End.LastLine.Text)
				}
			}
			warmUps := got.titles(func(step *repro.Step) bool { return step.WarmUp })
			if warmUps != "a warm-up, b warm-up" || len(got.Trials) != 6 {
				t.Errorf("before %s, there were %d attempts and %s", ending, len(got.Trials), warmUps)
			}
		}
	})
}

func TestASuspectThatIsJudgedHasItsOwnWarmUp(t *testing.T) {
	pretendGPUs(t)
	job := jobOf(`needs = ["cuda"]
		warm = true
		run = 'cat ~/mode; echo mode=$CUDA_MODULE_LOADING >~/mode; exit 1'
		symptom.exit = 1`)
	job.Diagnose = true
	got := record(t, newRunner(t, Options{}), job)
	for _, step := range got.Steps {
		if !step.WarmUp && step.End.LastLine.Text != "mode="+step.Env["CUDA_MODULE_LOADING"] {
			t.Errorf("%s found %q", step.Title(), step.End.LastLine.Text)
		}
	}
	warmUps := got.titles(func(step *repro.Step) bool { return step.WarmUp })
	if !strings.HasPrefix(warmUps, "default warm-up, default CUDA_MODULE_LOADING=EAGER warm-up, ") ||
		strings.Contains(warmUps, " log ") {
		t.Error(warmUps)
	}
}

func TestAHomeThatCannotBeKeptGivesNoVerdict(t *testing.T) {
	got := record(t, newRunner(t, Options{Scratch: 1 << 20}), jobOf("warm = true\nrun = 'truncate -s 2M ~/sparse'"))
	if got.Finish.State != repro.Errored || !strings.Contains(got.Finish.Reason, "scratch space limit of 1.0 MiB") {
		t.Errorf("got %+v", got.Finish)
	}
}

// wantCacheInHome has the job's command first look for a file that only the warm-up can have left.
func wantCacheInHome(t *testing.T, r *Runner, job Job, pathPattern string) recording {
	t.Helper()
	c := &job.Repro.Cases[0]
	c.Warm, c.Run = true, "find ~ -type f -path '"+pathPattern+"' | sed s/^/cached:/; exec "+c.Run
	got := record(t, r, job)
	for _, step := range got.Steps {
		cached := false
		for line := range step.Lines() {
			cached = cached || strings.HasPrefix(string(line.Text), "cached:")
		}
		if !step.Build && cached == step.WarmUp || !step.End.Succeeded() {
			t.Fatalf("%s found a cache: %v\n%s", step.Title(), cached, got.log())
		}
	}
	if len(got.Steps) < 2 {
		t.Fatalf("got %+v", got.Finish)
	}
	return got
}

func TestPoCLsKernelsAreKeptForTheTracedAttemptToo(t *testing.T) {
	testbed.NeedOpenCL(t)
	testbed.Need(t, "cmake")
	got := wantCacheInHome(t, newRunner(t, Options{}), jobIn("cmake-kernels"), "*/pocl/*.so")
	if !got.last().Traced || len(got.last().Spans) == 0 {
		t.Errorf("the last step is %s, with %d spans", got.last().Title(), len(got.last().Spans))
	}
}
