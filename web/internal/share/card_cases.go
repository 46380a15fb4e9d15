package share

import (
	"cmp"
	"fmt"
	"slices"

	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

const cardCases = 6 // in two rows of three

// These are in pixels.
const (
	caseGap      = 12
	caseHeight   = 76 // with no details
	detailHeight = 24
)

// cases draws a box for each case at the foot of the card. Boxes with details are as large as their number allows.
func (c card) cases(cases []summary.Case, detailed bool) {
	if len(cases) > cardCases {
		slices.SortStableFunc(cases, func(a, b summary.Case) int { return cardRank(a) - cardRank(b) })
	}
	shown := min(len(cases), cardCases)
	rows, columns, detailLines := (shown+2)/3, 3, 0
	if detailed {
		columns, detailLines = (shown+rows-1)/rows, 1
		if rows == 1 {
			detailLines = 3
		}
	}
	width, height := (cardInside+caseGap)/columns-caseGap, caseHeight+detailLines*detailHeight
	top := cardHeight - 8 - rows*(height+caseGap)
	name, outcome := face(bold(), 25), face(regular(), 22)
	for i, result := range cases[:shown] {
		x, y := margin+i%columns*(width+caseGap), top+i/columns*(height+caseGap)
		colours := cmp.Or(outcomeTones[result.Outcome], neutral)
		heading, text, details := result.Name, string(result.Role)+" · "+result.Phrase(), cardDetails(result)
		if !result.Judged {
			colours = neutral
		}
		if i == cardCases-1 && len(cases) > cardCases {
			colours, heading, text, details = neutral, fmt.Sprintf("%d more cases", len(cases)-i), "in the report", nil
		}
		c.box(colours.background, x, y, width, height, 10)
		c.write(name, textColour, heading, x+18, y+32, width-36, 1)
		c.write(outcome, colours.foreground, text, x+18, y+61, width-36, 1)
		c.details(details, x+18, y+61, width-36, detailLines)
	}
}

// details writes as many as fit into so many lines, below the given baseline.
func (c card) details(details []string, x, baseline, width, maxLines int) {
	small := face(regular(), 19)
	var lines []string
	for _, detail := range details {
		if len(lines) < maxLines {
			wrapped, _ := wrap(small, detail, width, maxLines-len(lines))
			lines = append(lines, wrapped...)
		}
	}
	for i, line := range lines {
		c.write(small, textColour, line, x, baseline+(i+1)*detailHeight+2, width, 1)
	}
}

// cardDetails are a case's endings and ratios, and its last error line.
func cardDetails(c summary.Case) []string {
	var details []string
	for _, detail := range c.Details() {
		details = append(details, detail.Value)
	}
	lines := c.ErrorLines()
	return append(details, lines[max(len(lines)-1, 0):]...)
}

// cardRank orders the cases when not all fit: first the bug cases that showed the symptom, then the other bug cases.
func cardRank(c summary.Case) int {
	switch {
	case c.Role == repro.Bug && c.Shown > 0:
		return 0
	case c.Role == repro.Bug:
		return 1
	default:
		return 2
	}
}
