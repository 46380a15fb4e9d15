package share

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/details"
	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

const maxCardCases = 6 // in two rows of three

const maxRanOn = 60 // characters, which leave a line for the error

// These are in pixels.
const (
	caseGap      = 12
	caseHeight   = 76 // with no details
	detailHeight = 24
)

// A cardCase is a case with the software that its box names.
type cardCase struct {
	summary.Case
	ranOn string
}

// cardCases names only what differs between the cases, if anything does.
func (s Subject) cardCases() []cardCase {
	var cases []cardCase
	software := s.software()
	for _, c := range s.cases() {
		ran := details.Leading(software, c.Name)
		if len(ran.Differing) == 0 {
			ran.Differing = ran.Shared
		}
		cases = append(cases, cardCase{Case: c, ranOn: strings.Join(ran.Differing, ", ")})
	}
	return cases
}

// A caseGrid lays out the boxes of the cases.
type caseGrid struct{ rows, columns, detailLines int }

// newCaseGrid makes boxes with details as large as their number, and a warning above them, allow.
func newCaseGrid(cases []cardCase, warned bool) caseGrid {
	shown := min(len(cases), maxCardCases)
	rows := (shown + 2) / 3
	columns := (shown + rows - 1) / rows
	switch {
	case !slices.ContainsFunc(cases, func(c cardCase) bool { return len(cardDetails(c)) > 0 }):
		return caseGrid{rows: rows, columns: 3}
	case rows == 1:
		return caseGrid{rows: rows, columns: columns, detailLines: 3}
	case warned:
		return caseGrid{rows: rows, columns: columns, detailLines: 1}
	default:
		return caseGrid{rows: rows, columns: columns, detailLines: 2}
	}
}

// cases draws a box for each case at the foot of the card.
func (c card) cases(cases []cardCase, grid caseGrid) {
	if len(cases) > maxCardCases {
		slices.SortStableFunc(cases, func(a, b cardCase) int { return cardRank(a) - cardRank(b) })
	}
	width, height := (cardInside+caseGap)/grid.columns-caseGap, caseHeight+grid.detailLines*detailHeight
	top := cardHeight - 8 - grid.rows*(height+caseGap)
	name, outcome := face(bold(), 25), face(regular(), 22)
	for i, result := range cases[:min(len(cases), maxCardCases)] {
		x, y := margin+i%grid.columns*(width+caseGap), top+i/grid.columns*(height+caseGap)
		colours := cmp.Or(outcomeTones[result.Outcome], neutral)
		heading, text, details := result.Name, string(result.Role)+" · "+result.Phrase(), cardDetails(result)
		if !result.Judged {
			colours = neutral
		} else if result.Doubtful {
			colours = warn
		}
		if i == maxCardCases-1 && len(cases) > maxCardCases {
			colours, heading, text, details = neutral, fmt.Sprintf("%d more cases", len(cases)-i), "in the report", nil
		}
		c.box(colours.background, x, y, width, height, 10)
		c.write(name, textColour, heading, x+18, y+32, width-36, 1)
		c.write(outcome, colours.foreground, text, x+18, y+61, width-36, 1)
		c.details(details, x+18, y+61, width-36, grid.detailLines)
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

// cardDetails are a case's endings and ratios, its software, and its last error line.
func cardDetails(c cardCase) []string {
	var all []string
	for _, detail := range c.Details() {
		all = append(all, detail.Value)
	}
	if c.ranOn != "" {
		all = append(all, clip(c.ranOn, maxRanOn))
	}
	lines := c.ErrorLines()
	return append(all, lines[max(len(lines)-1, 0):]...)
}

// cardRank orders the cases when not all fit: first the bug cases that showed the symptom, then the other bug cases.
func cardRank(c cardCase) int {
	switch {
	case c.Role == repro.Bug && c.Shown > 0:
		return 0
	case c.Role == repro.Bug:
		return 1
	default:
		return 2
	}
}
