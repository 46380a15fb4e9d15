package sweep

import (
	"cmp"
	"fmt"
	"slices"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// failuresToStart are the errors that are not taken for the bug while the original's own error is unknown.
var failuresToStart = []string{"ImportError", "ModuleNotFoundError", "SyntaxError", "symbol lookup error"}

// A point is one value with its runs so far.
type point struct {
	value   string
	runs    []Run // all of them, oldest first
	showing []Run // those that showed the bug
	clean   []Run
	skipped string // why the latest run that ended could not be judged
}

func (pt point) showsBug() bool { return len(pt.showing) > 0 }
func (pt point) isJudged() bool { return pt.showsBug() || len(pt.clean) > 0 }

// isDue reports whether the point still lacks its first result. A lost run is tried once more.
func (pt point) isDue() bool {
	ended := pt.ended()
	return len(ended) == 0 || len(ended) == 1 && ended[0].State == repro.Lost
}

func (pt point) isSkipped() bool { return !pt.isJudged() && !pt.isDue() }

func (pt point) ended() []Run {
	return slices.DeleteFunc(slices.Clone(pt.runs), func(run Run) bool { return !run.State.Ended() })
}

// judged lists the runs that count, those that showed the bug first.
func (pt point) judged() []Run { return slices.Concat(pt.showing, pt.clean) }

// points sorts the runs by value.
func (p Plan) points(runs []Run) []point {
	values := slices.Clone(p.Values)
	for _, run := range runs {
		if p.AnyWholeNumber && run.Value != Original && !slices.Contains(values, run.Value) {
			values = append(values, run.Value)
			slices.SortFunc(values, compareNumbers)
		}
	}
	original := p.pointAt(Original, runs, nil)
	var points []point
	for _, value := range values {
		points = append(points, p.pointAt(value, runs, original.showing))
	}
	return points
}

// pointAt judges a value's runs, beside those in which the original showed the bug.
func (p Plan) pointAt(value string, runs, original []Run) point {
	pt := point{value: value}
	for _, run := range runs {
		if run.Value != value {
			continue
		}
		pt.runs = append(pt.runs, run)
		if !run.State.Ended() {
			continue
		}
		pt.skipped = p.whySkipped(run, original)
		switch {
		case pt.skipped != "":
		case run.Verdict.ShowedBug():
			pt.showing = append(pt.showing, run)
		default:
			pt.clean = append(pt.clean, run)
		}
	}
	return pt
}

func (p Plan) whySkipped(run Run, original []Run) string {
	switch {
	case !run.Verdict.ShowedBug() && run.Verdict != repro.NotReproduced:
		return cmp.Or(run.Reason, "It gave no verdict.")
	case run.Value == Original:
		return ""
	case p.Kind == Toolkit && !pkgspec.Includes(run.Value, run.Version):
		return fmt.Sprintf("The machine ran it with another toolkit (%s).", cmp.Or(run.Version, "none"))
	case len(run.Errors) == 0 || !run.Verdict.ShowedBug():
		return ""
	}
	return whyAnotherError(run.Errors, original)
}

// whyAnotherError is empty if an exit status may be taken for the bug, to go by the errors that came with it.
func whyAnotherError(errors []string, original []Run) string {
	if len(original) == 0 || len(original[0].Errors) == 0 {
		if containsAll(failuresToStart, errors) {
			return fmt.Sprintf("It fails with %s, before it can show the bug.", errors[0])
		}
		return ""
	}
	known := original[0].Errors
	if slices.ContainsFunc(errors, func(kind string) bool { return slices.Contains(known, kind) }) {
		return ""
	}
	const unnamed = "no named error"
	return fmt.Sprintf("It fails with %s, where the original fails with %s.",
		cmp.Or(errors[0], unnamed), cmp.Or(known[0], unnamed))
}
