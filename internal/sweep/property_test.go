package sweep_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/sweep"
)

// trueChanges reads a picture's changes directly.
func trueChanges(picture string) (changes []string) {
	last := -1
	for i, mark := range []byte(picture) {
		if mark == '?' {
			continue
		}
		if last >= 0 && picture[last] != mark {
			kind := map[byte]sweep.ChangeKind{'x': sweep.Broke, '.': sweep.Fixed}[mark]
			changes = append(changes, fmt.Sprintf("%s %d.0 %d.0", kind, last+1, i+1))
		}
		last = i
	}
	return changes
}

func TestSweepsFindTheChangesOfMadeUpHistories(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		picture, mark := "", "."
		for range 1 + random.IntN(24) {
			if random.IntN(5) == 0 {
				mark = map[string]string{".": "x", "x": "."}[mark]
			}
			picture += []string{mark, mark, mark, "?"}[random.IntN(4)]
		}
		bisect, want := random.IntN(2) == 0, trueChanges(picture)
		request, past := drawn(picture, bisect)
		random.Shuffle(len(request.Values), func(i, j int) {
			request.Values[i], request.Values[j] = request.Values[j], request.Values[i]
		})
		got := runSweep(t, manifest, request, past)
		var found []string
		for _, change := range got.Changes {
			found = append(found, fmt.Sprint(change.Kind, " ", change.From, " ", change.To))
		}
		right := slices.Equal(found, want)
		if bisect {
			mostPoints := 2 + bits.Len(uint(len(picture))) + strings.Count(picture, "?")
			right = len(found) == len(want)%2 && len(got.Points) <= mostPoints &&
				(len(found) == 0 || slices.Contains(want, found[0]))
		}
		if !right || len(got.Unsettled) > 0 {
			t.Fatalf("%s (bisect: %v) gives %q from %d points, want %q", picture, bisect, found, len(got.Points), want)
		}
		checkSteps(t, got)
	}
}

// checkSteps asks again at each run, as after a restart, and checks that what was foretold came.
func checkSteps(t *testing.T, whole finished) {
	for i, run := range whole.runs {
		step, _ := whole.plan.Next(whole.runs[:i])
		foretoldWrongly := step.Then != "" && run.Verdict != "inconclusive" && whole.runs[i+1].Value != step.Then
		if step.Value != run.Value || foretoldWrongly {
			t.Fatalf("before run %d of %+v, the step is %+v", i, whole.runs, step)
		}
	}
}

func TestABugThatComesAtRandomIsSeldomTakenForAChange(t *testing.T) {
	const sweeps = 200
	random := rand.New(rand.NewPCG(3, 4))
	request, _ := drawn("..", false)
	for _, rate := range []float64{0.2, 0.5, 0.8} {
		claimed := 0
		for range sweeps {
			claimed += len(runSweep(t, manifest, request, func(string, int) reprotest.Attempt {
				return map[bool]reprotest.Attempt{true: showing}[random.Float64() < rate]
			}).Changes)
		}
		if claimed > sweeps*3/100 {
			t.Errorf("at a rate of %v, %d of %d sweeps claim a change", rate, claimed, sweeps)
		}
	}
}
