package views

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

const (
	// logRatio is how many times the least figure the greatest must be for a logarithmic scale.
	logRatio = 100
	// chartLabels is how many values the axis names at most. A phone shows every other one of more than four.
	chartLabels = 8
)

// A sweepChart plots the points' figures, evenly spaced in the order of their values. Positions are SVG lengths.
type sweepChart struct {
	title       string
	description string // all that the drawing shows, for those who cannot see it
	marks       []chartMark
	values      []chartLabel // along the foot
	ticks       []chartLabel // up the side
	bounds      []chartLabel
}

type chartMark struct {
	appearance
	x, y   string
	joined bool // the point before it has a figure too
}

type chartLabel struct{ at, text string }

// newSweepChart is nil while there is no figure to plot.
func newSweepChart(s summary.Sweep) *sweepChart {
	var figures []float64
	for _, p := range pointsWhere(s, func(p sweep.Point) bool { return p.Figure != nil }) {
		figures = append(figures, *p.Figure)
	}
	if s.Measure == nil || len(figures) == 0 {
		return nil
	}
	bounds := boundsOf(s.Measure)
	for _, b := range bounds {
		figures = append(figures, b.figure)
	}
	scale := newChartScale(figures)
	chart := &sweepChart{title: describeMeasure(s.Measure) + ", against " + s.Varied()}
	if scale.logarithmic {
		chart.title += " (logarithmic scale)"
	}
	for _, figure := range []float64{scale.low, scale.high} {
		chart.ticks = append(chart.ticks, chartLabel{at: scale.at(figure), text: formatFigure(s.Measure, figure)})
	}
	sentences := chart.plot(s, scale)
	for _, b := range bounds {
		text := "Symptom " + b.side + " " + formatFigure(s.Measure, b.figure)
		chart.bounds = append(chart.bounds, chartLabel{at: scale.at(b.figure), text: text})
		sentences = append(sentences, text)
	}
	chart.description = strings.Join(sentences, ". ") + "."
	return chart
}

// plot adds the marks and the values, and returns a sentence for each mark.
func (c *sweepChart) plot(s summary.Sweep, scale chartScale) (sentences []string) {
	stride := (len(s.Points) + chartLabels - 1) / chartLabels
	for i, p := range s.Points {
		x := position((float64(i) + 0.5) / float64(len(s.Points)))
		if i%stride == stride/2 {
			c.values = append(c.values, chartLabel{at: x, text: safeTextUpTo(p.Value, 12)})
		}
		if p.Figure == nil {
			continue
		}
		a := pointAppearance(s, p)
		a.label = safeText(s.Plan.Label(p.Value)) + ": " + formatFigure(s.Measure, *p.Figure) + ", " + a.label
		joined := i > 0 && s.Points[i-1].Figure != nil && s.Plan.Kind != sweep.Choice
		c.marks = append(c.marks, chartMark{appearance: a, x: x, y: scale.at(*p.Figure), joined: joined})
		sentences = append(sentences, a.label)
	}
	return sentences
}

type chartBound struct {
	side   string
	figure float64
}

func boundsOf(m *sweep.Measure) (bounds []chartBound) {
	if m.Above != nil {
		bounds = append(bounds, chartBound{side: "above", figure: *m.Above})
	}
	if m.Below != nil {
		bounds = append(bounds, chartBound{side: "below", figure: *m.Below})
	}
	return bounds
}

// A chartScale includes zero unless it is logarithmic, so that noise does not look like a change.
type chartScale struct {
	low, high   float64
	logarithmic bool
}

func newChartScale(figures []float64) chartScale {
	low, high := slices.Min(figures), slices.Max(figures)
	switch {
	case low > 0 && high/low >= logRatio:
		return chartScale{low: low, high: high, logarithmic: true}
	case low == 0 && high == 0:
		return chartScale{high: 1}
	}
	return chartScale{low: min(low, 0), high: max(high, 0)}
}

func (s chartScale) at(figure float64) string {
	along := func(x float64) float64 { return x / max(s.high, -s.low) } // The difference of two figures may overflow.
	if s.logarithmic {
		along = math.Log
	}
	return position((along(s.high) - along(figure)) / (along(s.high) - along(s.low)))
}

func describeMeasure(m *sweep.Measure) string {
	text := "The figure of /" + safeTextUpTo(m.Pattern, 80) + "/ in " + m.Case
	if m.Memory != "" {
		text = "The peak " + m.Memory.Describe() + " of " + m.Case
	}
	if m.RelativeTo != "" {
		text += " divided by that of " + m.RelativeTo
	}
	return text
}

func formatFigure(m *sweep.Measure, figure float64) string {
	if m.Memory != "" && m.RelativeTo == "" {
		return repro.Size(figure).String()
	}
	text := strconv.FormatFloat(figure, 'g', 4, 64)
	if size := math.Abs(figure); size >= 1e3 && size < 1e7 {
		text = humanize.Comma(int64(math.Round(figure)))
	}
	if m.RelativeTo != "" {
		text += "×"
	}
	return text
}
