package share

import (
	"bytes"
	"cmp"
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
	if summary.Doubtful(s.Result) {
		verdict = warn
	}
	if s.isReply() {
		s, verdict = s.withForksResult(), forkTone(s.Fork.Result)
	}
	c.box("#ffffff", 0, 0, cardWidth, cardHeight, 0)
	c.box(verdict.foreground, 0, 0, cardWidth, 12, 0)

	status, small := face(bold(), 38), face(regular(), 26)
	pill := textWidth(status, s.headline()) + 52
	c.box(verdict.foreground, margin, 52, pill, 66, 33)
	c.write(status, "#ffffff", s.headline(), margin+26, 98, cardInside, 1)
	c.write(small, neutral.foreground, strings.Join(s.caveats(), " "), margin+pill+24, 94, cardInside-pill-190, 1)
	brand := face(bold(), 30)
	c.write(brand, neutral.foreground, "gpurepro", cardWidth-margin-textWidth(brand, "gpurepro"), 95, cardInside, 1)

	cases := s.cardCases()
	warned := len(s.Result.Warnings) > 0
	grid := newCaseGrid(cases, warned)
	crowded := warned || grid.rows > 1 && grid.detailLines > 0
	y := c.title(s.Title, crowded || s.Sweep != nil)
	if s.Sweep != nil {
		y = c.answer(s.answer(maxDescription/2), y)
	}
	if s.Result.Machine != nil {
		y = c.write(face(bold(), 27), textColour, s.ranOn(), margin, y+44, cardInside, 1)
	}
	if s.Sweep == nil || !crowded { // On a crowded card, the answer takes the reason's room.
		y = c.write(small, neutral.foreground, reasonOnTwoLines(small, s.explanation()), margin, y+38, cardInside, 2)
	}
	c.write(face(bold(), 23), warn.foreground, s.firstWarning(), margin, y+32, cardInside, 2)
	c.cases(cases, grid)

	var png bytes.Buffer
	err := c.EncodePNG(&png)
	return png.Bytes(), err
}

// title is smaller on a crowded card, which has a warning or two rows of cases with details.
func (c card) title(title string, crowded bool) (lastBaseline int) {
	if _, legible := drawable(title); !legible {
		title = "A GPU bug report" // the preview has the real title as text, beside the card
	}
	large, medium := face(bold(), 56), face(bold(), 38)
	if crowded {
		return c.write(medium, textColour, title, margin, 166, cardInside, 2)
	}
	if _, whole := wrap(large, title, cardInside, 2); whole {
		return c.write(large, textColour, title, margin, 190, cardInside, 2)
	}
	return c.write(medium, textColour, title, margin, 174, cardInside, 3)
}

func reasonOnTwoLines(f font.Face, reason string) string {
	const longest, shortest = 240, 40 // characters, which are more than two lines hold, and fewer
	for limit := longest; limit > shortest; limit -= 5 {
		if _, whole := wrap(f, clipReason(reason, limit), cardInside, 2); whole {
			return clipReason(reason, limit)
		}
	}
	return reason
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
