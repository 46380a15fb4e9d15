package sweep

import (
	"slices"

	"gpurepro/internal/chance"
)

const (
	// maxRunsOfPoint and maxReruns bound what a sweep spends on confirming changes, at a point and in all.
	maxRunsOfPoint = 20
	maxReruns      = 100
	// maxUnjudged is how many runs of a point may give no verdict before it is left alone.
	maxUnjudged = 3
)

// A boundary lies between two judged points that disagree, with no judged point between them.
// It is a change once reruns have confirmed it.
type boundary struct {
	from, to point
	between  []point
}

func boundaries(points []point) []boundary {
	var found []boundary
	last := -1
	for i, pt := range points {
		if !pt.isJudged() {
			continue
		}
		if last >= 0 && points[last].showsBug() != pt.showsBug() {
			found = append(found, boundary{from: points[last], to: pt, between: points[last+1 : i]})
		}
		last = i
	}
	return found
}

func (b boundary) sides() (bug, clean point) {
	if b.from.showsBug() {
		return b.from, b.to
	}
	return b.to, b.from
}

func (b boundary) isConfirmed() bool {
	bug, clean := b.sides()
	return len(bug.showing) > 1 && len(clean.clean) > 1 && b.missChance() <= chance.Tolerated
}

// missChance is the chance that the clean side's attempts would all be clean if the bug were as frequent there as
// on the other side.
func (b boundary) missChance() float64 {
	bug, clean := b.sides()
	least := 1.0
	for name := range bug.showing[0].Bugs {
		if seen := totalRate(bug.judged(), name); seen.Shown > 0 {
			least = min(least, chance.OfMiss(totalRate(clean.clean, name).Clean, seen.Shown, seen.Clean))
		}
	}
	return least
}

func totalRate(runs []Run, caseName string) (total Rate) {
	for _, run := range runs {
		total.Shown += run.Bugs[caseName].Shown
		total.Clean += run.Bugs[caseName].Clean
	}
	return total
}

// nextRerun has the sides take turns, since each run of either lowers the chance of a miss.
func (b boundary) nextRerun() (value string, ok bool) {
	bug, clean := b.sides()
	var useful []point
	switch {
	case b.isConfirmed():
	case len(bug.showing) < 2:
		useful = []point{bug}
	case len(clean.clean) < 2:
		useful = []point{clean}
	default:
		useful = []point{clean, bug}
	}
	useful = slices.DeleteFunc(useful, func(pt point) bool {
		return len(pt.ended()) >= maxRunsOfPoint || len(pt.ended())-len(pt.judged()) >= maxUnjudged
	})
	if len(useful) == 0 {
		return "", false
	}
	return slices.MinFunc(useful, func(a, b point) int { return len(a.ended()) - len(b.ended()) }).value, true
}
