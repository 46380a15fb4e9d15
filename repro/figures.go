package repro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A measure reads one figure from a step. It has none when the step gave none that can be relied on.
type measure func(*End) (figure float64, ok bool)

func (m Metric) measure(end *End) (float64, bool) { return parseNumber(end.Matches[m.Pattern].Group) }

func (j judge) readMetric(m Metric, end *End) reading {
	match, matched := end.Matches[m.Pattern]
	if !matched {
		return unmeasured(Clue{Remark: fmt.Sprintf("no line matches /%s/", m.Pattern)})
	}
	figure, ok := m.measure(end)
	if !ok {
		return unmeasured(match.clue(fmt.Sprintf("%q is not a finite number", match.Group)))
	}
	shown := strings.TrimSpace(match.Group)
	if m.RelativeTo != "" {
		median := j.median(m, m.RelativeTo, m.measure)
		if median == 0 {
			return unmeasured(match.clue(m.RelativeTo + " gave no figure to divide by"))
		}
		figure /= median
		shown = fmt.Sprintf("the ratio to %s, %.4g,", m.RelativeTo, figure)
	}
	holds := j.within(figure, m.Above, m.Below)
	return reading{holds: holds, clues: []Clue{match.clue(shown + isOrIsNot(holds) + m.bounds(j.bound))}}
}

func (j judge) within(figure float64, above, below string) bool {
	least, hasLeast := parseNumber(j.bound(above))
	most, hasMost := parseNumber(j.bound(below))
	return (!hasLeast || figure > least) && (!hasMost || figure < most)
}

func isOrIsNot(holds bool) string {
	if holds {
		return " is "
	}
	return " is not "
}

func (j judge) bound(text string) string {
	for _, p := range j.record.Repro.Params {
		if text == "$"+p.Name {
			return cmp.Or(j.record.Values[p.Name], p.Default)
		}
	}
	return text
}

// median is 0 when the case gave no figure. It is worked out once for each condition.
func (j judge) median(condition any, caseName string, read measure) float64 {
	if median, known := j.medians[condition]; known {
		return median
	}
	figures := figuresOf(j.cleanlyEnded(caseName), read)
	slices.Sort(figures)
	j.medians[condition] = 0
	if n := len(figures); n > 0 {
		j.medians[condition] = figures[(n-1)/2]/2 + figures[n/2]/2
	}
	return j.medians[condition]
}

func figuresOf(steps []*Step, read measure) []float64 {
	var figures []float64
	for _, step := range steps {
		if figure, ok := read(step.End); ok {
			figures = append(figures, figure)
		}
	}
	return figures
}

// cleanlyEnded lists the runs of a case that others may be compared with.
func (j judge) cleanlyEnded(caseName string) []*Step {
	purpose := j.purpose
	purpose.Case = caseName
	c, _ := j.record.Repro.Case(caseName)
	var steps []*Step
	for _, attempt := range j.record.attemptsFor(purpose) {
		if step := j.record.Step(attempt.Run); step != nil && c.endsCleanly(step) {
			steps = append(steps, step)
		}
	}
	return steps
}

func unmeasured(clue Clue) reading { return reading{unmeasured: true, clues: []Clue{clue}} }
