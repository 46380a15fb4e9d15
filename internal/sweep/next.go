package sweep

import (
	"math"
	"slices"

	"gpurepro/repro"
)

// maxSkippedNumbers is how many numbers in one range may be skipped before a bisection stops looking between them.
const maxSkippedNumbers = 6

// A Step is the next run to make.
type Step struct {
	Value string // Original for the repro unchanged
	Rerun bool   // the value has been run before
	// Then, if set, is the new value that follows whatever this step shows. Its packages can be installed meanwhile.
	Then string
}

// Next says what to run after the given runs, oldest first. There is no step once the sweep is complete.
// A run that has not ended is asked for again.
func (p Plan) Next(runs []Run) (step Step, more bool) {
	step.Value, more = p.nextValue(runs)
	if !more {
		return step, false
	}
	hasRun := func(value string) bool {
		return slices.ContainsFunc(runs, func(run Run) bool { return run.Value == value && run.State.Ended() })
	}
	after := func(verdict repro.Verdict) string {
		imagined := Run{Value: step.Value, State: repro.Finished, Verdict: verdict, Version: step.Value}
		value, _ := p.nextValue(append(slices.Clip(runs), imagined))
		return value
	}
	step.Rerun = hasRun(step.Value)
	if then := after(repro.Reproduced); then == after(repro.NotReproduced) && then != step.Value && !hasRun(then) {
		step.Then = then
	}
	return step, true
}

func (p Plan) nextValue(runs []Run) (string, bool) {
	// An exit status alone means little until we know which error the original gives with it.
	byStatus := slices.ContainsFunc(runs, func(run Run) bool { return len(run.Errors) > 0 && run.Verdict.ShowedBug() })
	if byStatus && p.pointAt(Original, runs, nil).isDue() {
		return Original, true
	}
	points := p.points(runs)
	if value, ok := p.nextNewValue(points); ok {
		return value, true
	}
	reruns := 0
	for _, pt := range points {
		reruns += max(0, len(pt.ended())-1)
	}
	for _, b := range boundaries(points) {
		if value, ok := b.nextRerun(); ok && reruns < maxReruns {
			return value, true
		}
	}
	return "", false
}

func (p Plan) nextNewValue(points []point) (string, bool) {
	candidates := points
	if p.Bisect {
		candidates = ends(points)
	}
	if i := slices.IndexFunc(candidates, point.isDue); i >= 0 {
		return candidates[i].value, true
	}
	for _, b := range boundaries(points) {
		if due := pointsWhere(b.between, point.isDue); len(due) > 0 {
			return due[len(due)/2].value, true
		}
		if p.AnyWholeNumber && len(b.between) < maxSkippedNumbers {
			if value, ok := middleOfWidestGap(slices.Concat([]point{b.from}, b.between, []point{b.to})); ok {
				return value, true
			}
		}
	}
	return "", false
}

// ends are the first and the last point that have not been skipped.
func ends(points []point) []point {
	kept := slices.DeleteFunc(slices.Clone(points), point.isSkipped)
	if len(kept) > 2 {
		return []point{kept[0], kept[len(kept)-1]}
	}
	return kept
}

func middleOfWidestGap(points []point) (value string, ok bool) {
	widest := 1.0
	for i := 1; i < len(points); i++ {
		low, high := parseNumber(points[i-1].value), parseNumber(points[i].value)
		if high-low > widest {
			widest, value = high-low, formatNumber(low+math.Floor((high-low)/2))
		}
	}
	return value, value != ""
}

func pointsWhere(points []point, wanted func(point) bool) []point {
	return slices.DeleteFunc(slices.Clone(points), func(pt point) bool { return !wanted(pt) })
}
