package repro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (j judge) readMetric(m Metric, end *End) reading {
	match, matched := end.Matches[m.Pattern]
	if !matched {
		return unmeasured(Clue{Remark: fmt.Sprintf("no line matches /%s/", m.Pattern)})
	}
	figure, ok := parseNumber(match.Group)
	if !ok {
		return unmeasured(match.clue(fmt.Sprintf("%q is not a finite number", match.Group)))
	}
	shown := strings.TrimSpace(match.Group)
	if m.RelativeTo != "" {
		median := j.median(m)
		if median == 0 {
			return unmeasured(match.clue(m.RelativeTo + " gave no figure to divide by"))
		}
		figure /= median
		shown = fmt.Sprintf("the ratio to %s, %.4g,", m.RelativeTo, figure)
	}
	above, hasAbove := parseNumber(j.bound(m.Above))
	below, hasBelow := parseNumber(j.bound(m.Below))
	holds := (!hasAbove || figure > above) && (!hasBelow || figure < below)
	verb := " is not "
	if holds {
		verb = " is "
	}
	return reading{holds: holds, clues: []Clue{match.clue(shown + verb + m.bounds(j.bound))}}
}

func (j judge) bound(text string) string {
	for _, p := range j.record.Repro.Params {
		if text == "$"+p.Name {
			return cmp.Or(j.record.Values[p.Name], p.Default)
		}
	}
	return text
}

// median is 0 when the case gave no figure.
func (j judge) median(m Metric) float64 {
	if median, known := j.medians[m]; known {
		return median
	}
	var figures []float64
	for _, group := range j.printedBy(m.RelativeTo, m.Pattern) {
		if figure, ok := parseNumber(group); ok {
			figures = append(figures, figure)
		}
	}
	slices.Sort(figures)
	j.medians[m] = 0
	if n := len(figures); n > 0 {
		j.medians[m] = figures[(n-1)/2]/2 + figures[n/2]/2
	}
	return j.medians[m]
}

// The first attempt is the reference, so a case that cannot agree with itself shows the symptom too.
func (j judge) readDifference(d Differs, end *End) reading {
	match, matched := end.Matches[d.Pattern]
	if !matched {
		return unmeasured(Clue{Remark: fmt.Sprintf("no line matches /%s/", d.Pattern)})
	}
	switch references := j.printedBy(d.From, d.Pattern); {
	case len(references) == 0:
		return unmeasured(match.clue(d.From + " printed nothing to compare with"))
	case references[0] == match.Group:
		return reading{clues: []Clue{match.clue("the same as " + d.From)}}
	default:
		return reading{holds: true, clues: []Clue{match.clue(d.From + " printed " + references[0])}}
	}
}

// printedBy collects a pattern's group from the attempts of a case that ran to a good end.
func (j judge) printedBy(name, pattern string) []string {
	purpose := j.purpose
	purpose.Case = name
	var groups []string
	for _, steps := range j.record.attemptsFor(purpose) {
		if step := j.record.Step(steps.Run); step != nil && step.End.Succeeded() {
			if match, matched := step.End.Matches[pattern]; matched {
				groups = append(groups, match.Group)
			}
		}
	}
	return groups
}

func unmeasured(clue Clue) reading { return reading{unmeasured: true, clues: []Clue{clue}} }
