package share

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fogleman/gg"
	"golang.org/x/image/font"

	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

const (
	cardWidth, cardHeight = 1200, 630 // pixels, the usual size of a link's preview
	margin                = 64
	cardInside            = cardWidth - 2*margin
	cardCases             = 6 // in two rows of three
)

// A tone has the light colours of the site's style sheet.
type tone struct{ foreground, background string }

var (
	bad     = tone{foreground: "#b3231b", background: "#fdf0ee"}
	warn    = tone{foreground: "#805200", background: "#fff6dd"}
	good    = tone{foreground: "#136c38", background: "#eaf7ee"}
	neutral = tone{foreground: "#565f6d", background: "#f1f3f6"}

	verdictTones = map[repro.Verdict]tone{repro.Reproduced: bad, repro.Intermittent: warn, repro.NotReproduced: good}
	outcomeTones = map[repro.Outcome]tone{repro.Symptomatic: bad, repro.Failed: warn, repro.Clean: good}
)

const textColour = "#191e26"

type card struct{ *gg.Context }

// Card draws a link's preview as a PNG.
func Card(s Subject) ([]byte, error) {
	c := card{Context: gg.NewContext(cardWidth, cardHeight)}
	verdict := cmp.Or(verdictTones[s.Result.Verdict], neutral)
	c.box("#ffffff", 0, 0, cardWidth, cardHeight, 0)
	c.box(verdict.foreground, 0, 0, cardWidth, 12, 0)

	status, small := face(bold(), 38), face(regular(), 26)
	pill := textWidth(status, s.status()) + 52
	c.box(verdict.foreground, margin, 52, pill, 66, 33)
	c.write(status, "#ffffff", s.status(), margin+26, 98, cardInside, 1)
	c.write(small, neutral.foreground, strings.Join(s.caveats(), " "), margin+pill+24, 94, cardInside-pill-190, 1)
	brand := face(bold(), 30)
	c.write(brand, neutral.foreground, "gpurepro", cardWidth-margin-textWidth(brand, "gpurepro"), 95, cardInside, 1)

	y := c.title(s.Title, 190)
	if m := s.Result.Machine; m != nil {
		y = c.write(face(bold(), 27), textColour, m.String(), margin, y+52, cardInside, 1)
	}
	c.write(small, neutral.foreground, s.explanation(), margin, y+42, cardInside, 2)
	c.cases(s)

	var png bytes.Buffer
	err := c.EncodePNG(&png)
	return png.Bytes(), err
}

func (c card) title(title string, y int) (lastBaseline int) {
	if _, legible := drawable(title); !legible {
		title = "A GPU bug report" // the preview has the real title as text, beside the card
	}
	large := face(bold(), 56)
	if _, whole := wrap(large, title, cardInside, 2); whole {
		return c.write(large, textColour, title, margin, y, cardInside, 2)
	}
	return c.write(face(bold(), 38), textColour, title, margin, y-16, cardInside, 3)
}

func (c card) cases(s Subject) {
	const gap, height, width = 14, 78, (cardInside - 2*14) / 3
	cases := s.cases()
	if len(cases) > cardCases {
		slices.SortStableFunc(cases, func(a, b summary.Case) int { return cardRank(a) - cardRank(b) })
	}
	shown := min(len(cases), cardCases)
	top := cardHeight - 30 - (shown+2)/3*(height+gap)
	name, detail := face(bold(), 25), face(regular(), 22)
	for i, result := range cases[:shown] {
		x, y := margin+i%3*(width+gap), top+i/3*(height+gap)
		colours := cmp.Or(outcomeTones[result.Outcome], neutral)
		heading, text := result.Name, string(result.Role)+" · "+result.Phrase()
		if !result.Judged {
			colours = neutral
		}
		if i == cardCases-1 && len(cases) > cardCases {
			colours, heading, text = neutral, fmt.Sprintf("%d more cases", len(cases)-i), "in the report"
		}
		c.box(colours.background, x, y, width, height, 10)
		c.write(name, textColour, heading, x+18, y+33, width-36, 1)
		c.write(detail, colours.foreground, text, x+18, y+63, width-36, 1)
	}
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

func (c card) box(colour string, x, y, width, height, radius int) {
	c.SetHexColor(colour)
	c.DrawRoundedRectangle(float64(x), float64(y), float64(width), float64(height), float64(radius))
	c.Fill()
}

func (c card) write(f font.Face, colour, text string, x, baseline, width, maxLines int) (lastBaseline int) {
	c.SetFontFace(f)
	c.SetHexColor(colour)
	lines, _ := wrap(f, text, width, maxLines)
	for i, line := range lines {
		if i > 0 {
			baseline += f.Metrics().Height.Ceil() + 2
		}
		c.DrawString(line, float64(x), float64(baseline))
	}
	return baseline
}
