package runner

import (
	"strings"
	"testing"
	"time"

	"gpurepro/repro"
)

func TestStopAfterEndsAProgramAsIfItHadExited(t *testing.T) {
	bothWays(t, Options{}, func(t *testing.T, r *Runner) {
		got := record(t, r, jobOf(`run = "sleep 60 & printf 'began\nwaiting'; sleep 60"
			stop_after = "500ms"
			symptom = { exit = 0, output = "waiting" }`))
		got.wantVerdict(t, repro.Reproduced)
		got.wantOutput(t, "began\nwaiting")
		step := got.last()
		final := step.Snapshots[len(step.Snapshots)-1]
		if !step.End.StoppedAsAsked || step.End.Hung || len(got.Notes) > 0 || final.Time-step.Began < time.Second/2 {
			t.Errorf("it %s, with the notes %q and the last snapshot %+v", step.Ending(), got.Notes, final)
		}
	})
}

func TestStopAfterChangesNoOtherEnding(t *testing.T) {
	r := newRunner(t, Options{})
	for manifest, want := range map[string]string{
		"run = 'exit 3'\nstop_after = '20s'":                          "exited with status 3",
		"run = 'sleep 60 & exit 3'\nstop_after = '900ms'":             "exited with status 3",
		"run = 'kill -KILL $$'\nstop_after = '20s'":                   "was killed by a SIGKILL that we did not send",
		"run = 'yes'\nstop_after = '100ms'":                           "ran until stop_after, when we ended it",
		"build = 'sleep 0.3; false'\nrun = 'x'\nstop_after = '100ms'": "exited with status 1",
	} {
		if got := record(t, r, jobOf(manifest)).last().Ending(); got != want {
			t.Errorf("it %s, with\n%s", got, manifest)
		}
	}
}

func TestStopAfterEndsToolsToo(t *testing.T) {
	writeFile(pretendGPUs(t)+"/bin/compute-sanitizer", "#!/bin/sh\nshift 4; \"$@\"")
	job := jobOf("needs = ['cuda']\nrun = 'sleep 60'\nstop_after = '50ms'\nsymptom.exit = 0")
	job.Diagnose = true
	got := record(t, newRunner(t, Options{}), job)
	others := got.titles(func(step *repro.Step) bool { return !step.End.StoppedAsAsked })
	if others != "" || len(got.Result().Gathered) != 5 {
		t.Errorf("%q were not stopped, and it gathered %+v", others, got.Result().Gathered)
	}
}

func TestAControlThatMustFailIsCleanInADiagnosisToo(t *testing.T) {
	pretendGPUs(t)
	result, found := diagnose(t, newRunner(t, Options{}), jobOf(`needs = ["cuda"]
		symptom.exit = 0
		[[case]]
		name = "accepted"
		run = 'test -z "$CUDA_LAUNCH_BLOCKING$CUDA_CACHE_DISABLE" || exit 2'
		clean_exit = 2
		[[case]]
		name = "refused"
		role = "control"
		run = 'exit $((2 + ${CUDA_CACHE_DISABLE:-0}))'
		clean_exit = 2`))
	if result.Verdict != repro.Reproduced ||
		found["CUDA_LAUNCH_BLOCKING=1"] != "clean 0/3" || found["CUDA_CACHE_DISABLE=1"] != "failed 0/3" {
		t.Errorf("%s, with %v", result.Verdict, found)
	}
}

func TestAnyCrashOrHangIsOneSymptom(t *testing.T) {
	pretendGPUs(t)
	result, found := diagnose(t, newRunner(t, Options{}), program(`int main() {
			if (getenv("CUDA_MODULE_LOADING")) return 0;
			if (getenv("CUDA_LAUNCH_BLOCKING")) pause();
			raise(getenv("CUDA_CACHE_DISABLE") ? SIGTERM : getenv("CUDA_DEVICE_MAX_CONNECTIONS") ? SIGBUS : SIGSEGV);
		}`, "needs = ['cuda']\ntimeout = '1s'\nsymptom.any = [{ crash = true }, { hang = true }]"))
	got := strings.Join([]string{
		found["unchanged"], found["CUDA_MODULE_LOADING=EAGER"], found["CUDA_LAUNCH_BLOCKING=1"],
		found["CUDA_DEVICE_MAX_CONNECTIONS=1"], found["CUDA_CACHE_DISABLE=1"],
	}, ", ")
	if result.Verdict != repro.Reproduced || got != "symptom 3/3, clean 0/3, symptom 1/1, symptom 1/1, failed 0/1" {
		t.Errorf("%s, with %v", result.Verdict, found)
	}
}
