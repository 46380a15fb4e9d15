package repro

import (
	"fmt"
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// confidence is that of every interval and rate that a result states.
const confidence = 0.95

// A Ratio sums up a case's figures beside those of the case that its symptom compares it with.
type Ratio struct {
	Of string `json:"of"` // a metric's pattern, or a kind of memory in words
	To string `json:"to"` // the other case
	// Value is the ratio of the two cases' geometric means.
	Value float64 `json:"value"`
	// Spread has the least and the greatest of the attempts' own ratios, by which they were judged.
	Spread [2]float64 `json:"spread"`
	// Interval is Welch's 95% interval for Value. It takes two attempts of each case.
	Interval *[2]float64 `json:"interval,omitempty"`
	// SpansBound says that the interval reaches to both sides of a bound of the symptom.
	SpansBound bool `json:"spans_bound,omitempty"`
	// MayBeEqual says that the interval includes 1, where the symptom does not hold.
	MayBeEqual bool `json:"may_be_equal,omitempty"`
}

// Describe gives the ratio with its spread and interval.
func (r Ratio) Describe() string {
	text := fmt.Sprintf("%s× %s", formatRatio(r.Value), r.To)
	if r.Interval == nil {
		return text + " (too few attempts for an interval)"
	}
	return fmt.Sprintf("%s (attempts %s to %s; %.0f%% interval %s to %s)", text, formatRatio(r.Spread[0]),
		formatRatio(r.Spread[1]), 100*confidence, formatRatio(r.Interval[0]), formatRatio(r.Interval[1]))
}

func formatRatio(ratio float64) string {
	if ratio >= 100 && ratio < 1e6 {
		return fmt.Sprintf("%.0f", ratio)
	}
	return fmt.Sprintf("%#.3g", ratio)
}

// mayBeNoise reports whether a case shows its symptom only by ratios of metrics that cannot be told from 1.
// A single slow attempt then says no more than that the machine was busy.
func mayBeNoise(declared Case, ratios []Ratio) bool {
	lacksRatio := func(s Symptom) bool {
		return !slices.ContainsFunc(s.Metrics, func(m Metric) bool { return m.RelativeTo != "" })
	}
	return len(ratios) > 0 && !slices.ContainsFunc(declared.Symptoms, lacksRatio) &&
		!slices.ContainsFunc(ratios, func(r Ratio) bool { return !r.MayBeEqual })
}

// A relativeFigure is a metric or a peak that is divided by another case's.
type relativeFigure struct {
	condition    any
	of, to       string
	above, below string
	read         measure
}

func (c Case) relativeFigures() []relativeFigure {
	var figures []relativeFigure
	for _, s := range c.Conditions() {
		for _, m := range s.Metrics {
			figures = append(figures, relativeFigure{
				condition: m, of: m.Pattern, to: m.RelativeTo, above: m.Above, below: m.Below, read: m.measure,
			})
		}
		if m := s.Memory; m != nil {
			figures = append(figures, relativeFigure{
				condition: *m, of: m.Of.Describe(), to: m.RelativeTo, above: m.Above, read: m.measure,
			})
		}
	}
	return slices.DeleteFunc(figures, func(f relativeFigure) bool { return f.to == "" || f.to == c.Name })
}

func (r *Record) ratios(c Case) []Ratio {
	var ratios []Ratio
	j := r.judgeFor(Purpose{Case: c.Name})
	for _, figure := range c.relativeFigures() {
		if ratio, ok := j.ratio(figure); ok {
			ratios = append(ratios, ratio)
		}
	}
	return ratios
}

// ratio works on logarithms, so there is none unless all figures are above zero.
func (j judge) ratio(f relativeFigure) (ratio Ratio, ok bool) {
	own, others := figuresOf(j.cleanlyEnded(j.purpose.Case), f.read), figuresOf(j.cleanlyEnded(f.to), f.read)
	if len(own) == 0 || len(others) == 0 || min(slices.Min(own), slices.Min(others)) <= 0 {
		return ratio, false
	}
	median := j.median(f.condition, f.to, f.read)
	ownLogs, otherLogs := convertAll(own, math.Log), convertAll(others, math.Log)
	difference := stats.Mean(ownLogs) - stats.Mean(otherLogs)
	ratio = Ratio{
		Of: f.of, To: f.to, Value: finite(math.Exp(difference)),
		Spread: [2]float64{finite(slices.Min(own) / median), finite(slices.Max(own) / median)},
	}
	if len(own) > 1 && len(others) > 1 {
		margin := welchMargin(stats.Sample{Xs: ownLogs}, stats.Sample{Xs: otherLogs})
		low, high := finite(math.Exp(difference-margin)), finite(math.Exp(difference+margin))
		ratio.Interval = &[2]float64{low, high}
		ratio.MayBeEqual = low <= 1 && 1 <= high && !j.within(1, f.above, f.below)
		ratio.SpansBound = slices.ContainsFunc([]string{f.above, f.below}, func(text string) bool {
			bound, set := parseNumber(j.bound(text))
			return set && low < bound && bound < high
		})
	}
	return ratio, true
}

// welchMargin is half the width of the interval for the difference of two means.
func welchMargin(a, b stats.Sample) float64 {
	test, err := stats.TwoSampleWelchTTest(a, b, stats.LocationDiffers)
	if err != nil {
		return 0 // Neither sample varies.
	}
	standardError := math.Sqrt(a.Variance()/a.Weight() + b.Variance()/b.Weight())
	return stats.InvCDF(stats.TDist{V: test.DoF})((1+confidence)/2) * standardError
}

// finite keeps a ratio of extreme figures within what JSON can hold.
func finite(ratio float64) float64 { return min(ratio, math.MaxFloat64) }
