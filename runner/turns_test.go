package runner

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
)

// titles lists the steps that keep picks.
func (r recording) titles(keep func(*repro.Step) bool) string {
	var titles []string
	for _, step := range r.Steps {
		if keep(step) {
			titles = append(titles, strings.ReplaceAll(step.Title(), " ·", ""))
		}
	}
	return strings.Join(titles, ", ")
}

func anyStep(*repro.Step) bool { return true }

func TestCasesTakeTurnsAfterAllBuildsAndWarmUps(t *testing.T) {
	got := record(t, newRunner(t, Options{}), jobOf(`run = "true"
		repeat = 2
		case = [
			{ name = "a", build = "true a", repeat = 3 },
			{ name = "broken", build = "false", warm = true },
			{ name = "b", build = "true b", warm = true },
		]`))
	const want = "a build, broken build, b build, b warm-up, " +
		"a attempt 1, b attempt 1, a attempt 2, b attempt 2, a attempt 3"
	if titles := got.titles(anyStep); titles != want || len(got.Trials) != 6 {
		t.Errorf("%d attempts, in the steps %s", len(got.Trials), titles)
	}
}

// A count of the commands so far stands in for the clock, so that the load ends at a known point.
func TestLoadThatEndsMidwayMakesNoVariantSlower(t *testing.T) {
	r := unsandboxed(t, Options{})
	for loaded := 2; loaded <= 10; loaded++ {
		counter := filepath.Join(t.TempDir(), "count")
		result := record(t, r, jobOf(fmt.Sprintf(`repeat = 5
			run = 'echo >>%s; echo ms=$(($(wc -l <%[1]s) > %d ? 100 : 173))'
			symptom.metrics = [{ pattern = '^ms=(\S+)', above = 1.3, relative_to = "A" }]
			case = [{ name = "B" }, { name = "A", role = "control" }]`, counter, loaded))).Result()
		if result.Verdict.ShowedBug() || result.Cases[0].Ratios[0].Value > 1.12 {
			t.Errorf("with load for %d attempts: %s, %+v", loaded, result.Verdict, result.Cases[0].Ratios)
		}
	}
}

func TestComparedCasesTakeTurnsInADiagnosis(t *testing.T) {
	pretendGPUs(t)
	job := jobOf(`needs = ["cuda"]
		run = "echo ms=1"
		symptom.any = [{ metrics = [{ pattern = 'ms=(\S+)', above = 2, relative_to = "old" }] }]
		case = [
			{ name = "old", role = "control" },
			{ name = "new", run = 'echo ms=${CUDA_LAUNCH_BLOCKING:-5}' },
			{ name = "other", role = "control" },
		]`)
	job.Diagnose = true
	got := record(t, newRunner(t, Options{}), job)
	var order []string
	for _, step := range got.Steps {
		if step.Suspect == "CUDA_LAUNCH_BLOCKING=1" {
			order = append(order, fmt.Sprint(step.Case, step.Attempt))
		}
	}
	if !slices.Equal(order, strings.Fields("new1 old1 new2 old2 new3 old3 other1 old4")) ||
		!strings.HasPrefix(got.Result().Conclusion, "The symptom vanished with CUDA_LAUNCH_BLOCKING=1 (") {
		t.Errorf("%s, after %v", got.Result().Conclusion, order)
	}
}
