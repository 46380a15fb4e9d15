package runner

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/repro"
)

func diagnose(t *testing.T, r *Runner, job Job) (repro.Result, map[string]string) {
	job.Diagnose = true
	result := record(t, r, job).Result()
	t.Log(result.Reason)
	found := map[string]string{}
	for _, f := range result.Diagnosis {
		found[f.Suspect] = fmt.Sprintf("%s %d/%d", f.Outcome, f.Shown, len(f.Attempts))
	}
	return result, found
}

func TestDiagnosisTellsCuresFromOtherBreakage(t *testing.T) {
	writeFile(pretendGPUs(t)+"/bin/compute-sanitizer", `#!/bin/sh
		echo "========= Invalid $2"; shift 4; "$@"; echo "========= ERROR SUMMARY: 1 error"`)
	result, found := diagnose(t, newRunner(t, Options{}), jobOf(`needs = ["cuda"]
		build = "nvcc main.c -o main"
		symptom = { output = "wrong" }
		case = [{ name = "bug", run = "CUDA_CACHE_DISABLE=0 ./main 'a b'" },
			{ name = "plain", role = "control", run = "./main" }]`,
		"main.c", cHeaders+`int main(int argc, char **argv) {
		#ifndef DEBUG
			if (getenv("CUDA_LAUNCH_BLOCKING")) abort();
			if (!strcmp(getenv("CUDA_DEVICE_MAX_CONNECTIONS") ?: "", "1")) return argc == 1;
			if (argc == 2 && !getenv("CUDA_MODULE_LOADING")) puts("wrong");
		#endif
		}`))
	want := map[string]string{
		"unchanged": "symptom 3/3", "CUDA_MODULE_LOADING=EAGER": "clean 0/3", "nvcc -G": "clean 0/3",
		"nvcc -Xptxas -O0": "symptom 1/1", "nvcc --default-stream per-thread": "symptom 1/1",
		"nvcc --fmad=false":      "symptom 1/1",
		"CUDA_LAUNCH_BLOCKING=1": "failed 0/1", "CUDA_DEVICE_MAX_CONNECTIONS=1": "failed 0/3",
		"CUDA_DEVICE_MAX_CONNECTIONS=32": "symptom 1/1",
	}
	if !maps.Equal(found, want) || result.Verdict != repro.Reproduced {
		t.Errorf("%s, with %v", result.Verdict, found)
	}
	if !strings.HasPrefix(result.Conclusion, "The symptom vanished with CUDA_MODULE_LOADING=EAGER (0 of 3 attempts) "+
		"and nvcc -G (0 of 3 attempts).") {
		t.Error(result.Conclusion)
	}
	g := result.Gathered
	if len(g) != 7 || g[1].Summary != "ERROR SUMMARY: 1 error, starting with “Invalid racecheck”" {
		t.Errorf("gathered %+v", g)
	}
}

func TestAnIntermittentBugIsTriedOftenEnoughToMeanSomething(t *testing.T) {
	pretendGPUs(t)
	counter := filepath.Join(t.TempDir(), "count") // which only a run with no sandbox can keep
	result, found := diagnose(t, unsandboxed(t, Options{}), jobOf(`needs = ["cuda"]
		repeat = 3
		run = 'echo >>`+counter+`; test -n "$CUDA_LAUNCH_BLOCKING" || test $(($(wc -l <`+counter+`) % 3)) != 0'
		symptom = { exit = 1 }`))
	if result.Verdict != repro.Intermittent || found["unchanged"] != "symptom 4/12" ||
		found["CUDA_LAUNCH_BLOCKING=1"] != "clean 0/12" || found["CUDA_CACHE_DISABLE=1"] != "symptom 4/12" {
		t.Errorf("%s, with %v", result.Verdict, found)
	}
}

func TestAComparisonIsMadeUnderTheSameSuspect(t *testing.T) {
	pretendGPUs(t)
	_, found := diagnose(t, newRunner(t, Options{}), jobOf(`needs = ["cuda"]
		symptom = { differs = { pattern = 'sum=(.*)', from = "cpu" } }
		case = [{ name = "gpu", run = 'echo sum=2${CUDA_LAUNCH_BLOCKING}' },
			{ name = "cpu", role = "control", run = 'echo sum=$((1 + ${CUDA_LAUNCH_BLOCKING:-0} * 20))' }]`))
	if found["CUDA_LAUNCH_BLOCKING=1"] != "clean 0/3" || found["CUDA_CACHE_DISABLE=1"] != "symptom 1/1" {
		t.Error(found)
	}
}

func TestOnlyABugThatShowsIsDiagnosedAndOnlyWithSuspectsThatApply(t *testing.T) {
	r := newRunner(t, Options{})
	result, found := diagnose(t, r, jobOf("run = 'true'\nsymptom = { exit = 1 }"))
	if len(found) > 0 || result.Verdict != repro.NotReproduced ||
		!strings.Contains(fmt.Sprint(result.Notes), "nothing to diagnose") {
		t.Errorf("got %+v", result)
	}
	result, found = diagnose(t, r, jobOf("run = 'false'\nsymptom = { exit = 1 }"))
	if len(found) != 1 || !strings.HasPrefix(result.Conclusion, "No suspect applies") {
		t.Errorf("got %+v", result)
	}
}

func TestASuspectThatWasCutShortIsNoCure(t *testing.T) {
	pretendGPUs(t)
	job := jobOf(`needs = ["cuda"]
		run = 'test -n "$CUDA_MODULE_LOADING"'
		symptom = { exit = 1 }`)
	job.Diagnose = true
	ctx, timeUp := context.WithCancelCause(t.Context())
	defer timeUp(nil)
	result := recordWhile(ctx, t, newRunner(t, Options{}), job, func(e repro.Event) {
		if e.Attempt != nil && e.Attempt.Suspect == "CUDA_MODULE_LOADING=EAGER" {
			timeUp(errRunTime)
		}
	}).Result()
	last := result.Diagnosis[1]
	if result.Verdict != repro.Reproduced || last.Outcome != repro.Failed || !last.Unsettled ||
		result.Conclusion != "The diagnosis was cut short before any suspect made the symptom vanish. "+
			"Unchanged, default showed it in 3 of 3." {
		t.Errorf("%s, with %+v", result.Conclusion, last)
	}
}
