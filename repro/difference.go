package repro

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The first attempt is the reference, so a case that cannot agree with itself shows the symptom too.
func (j judge) readDifference(d Differs, end *End) reading {
	match, matched := end.Matches[d.Pattern]
	if !matched {
		return unmeasured(Clue{Remark: fmt.Sprintf("no line matches /%s/", d.Pattern)})
	}
	for _, step := range j.cleanlyEnded(d.From) {
		if reference, printed := step.End.Matches[d.Pattern]; printed {
			return d.compare(match, reference.Group)
		}
	}
	return unmeasured(match.clue(d.From + " printed nothing to compare with"))
}

func (d Differs) compare(match Match, reference string) reading {
	figure, isFigure := parseAnyNumber(match.Group)
	wanted, isWanted := parseAnyNumber(reference)
	tolerance, tolerant := parseNumber(d.Tolerance)
	switch {
	case tolerant && !isFigure:
		return unmeasured(match.clue(fmt.Sprintf("%q is not a number", match.Group)))
	case tolerant && !isWanted:
		return unmeasured(match.clue(fmt.Sprintf("%s printed %q, which is not a number", d.From, reference)))
	case match.Group == reference:
		return reading{clues: []Clue{match.clue("the same as " + d.From)}}
	case tolerant && agree(figure, wanted, tolerance):
		remark := fmt.Sprintf("within the tolerance of %s, which %s printed", reference, d.From)
		return reading{clues: []Clue{match.clue(remark)}}
	default:
		return reading{holds: true, clues: []Clue{match.clue(d.From + " printed " + reference)}}
	}
}

func agree(figure, reference, tolerance float64) bool {
	switch {
	case math.IsNaN(figure) || math.IsNaN(reference):
		return math.IsNaN(figure) && math.IsNaN(reference)
	case math.IsInf(figure, 0) || math.IsInf(reference, 0):
		return figure == reference
	}
	return math.Abs(figure-reference) <= tolerance*math.Abs(reference)
}

// parseAnyNumber also takes the infinities, and a NaN with the sign that C prints.
func parseAnyNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(strings.TrimLeft(text, "+-"), "nan") {
		return math.NaN(), true
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}
