package views

import (
	"math"
	"slices"
	"testing"
)

func TestAChartsScalePlacesAnyFiniteFigures(t *testing.T) {
	for _, c := range []struct {
		figures []float64
		want    []string
	}{
		{figures: []float64{50, 100}, want: []string{"50%", "0%"}},
		{figures: []float64{1, 100, 10_000}, want: []string{"100%", "50%", "0%"}},
		{figures: []float64{0, 0}, want: []string{"100%", "100%"}},
		{figures: []float64{-4, -1}, want: []string{"100%", "25%"}},
		{figures: []float64{-math.MaxFloat64, 0, math.MaxFloat64}, want: []string{"100%", "50%", "0%"}},
	} {
		var got []string
		for _, figure := range c.figures {
			got = append(got, newChartScale(c.figures).at(figure))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v are at %v", c.figures, got)
		}
	}
}
