package sweep

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/aclements/go-moremath/stats"

	"gpurepro/repro"
)

// A Measure says what the points' figures are: the first metric or memory peak in a bug case's symptom.
type Measure struct {
	Case    string           `json:"case"`
	Pattern string           `json:"pattern,omitempty"` // of a metric
	Memory  repro.MemoryKind `json:"memory,omitempty"`  // of a peak, in bytes
	// RelativeTo is the case whose figure divides that of Case.
	RelativeTo string `json:"relative_to,omitempty"`
	// Above and Below are the symptom's bounds, where those are the same at every point.
	Above *float64 `json:"above,omitempty"`
	Below *float64 `json:"below,omitempty"`
}

func (p Plan) measureOf(r *repro.Repro, values repro.Values) *Measure {
	bound := func(text string) *float64 {
		if name, isParam := strings.CutPrefix(text, "$"); isParam && (!p.Kind.IsParam() || name != p.Name) {
			text = values[name]
		}
		return finiteNumber(text)
	}
	for _, c := range r.Cases {
		for _, s := range c.Conditions() {
			switch {
			case c.Role != repro.Bug:
			case len(s.Metrics) > 0:
				m := s.Metrics[0]
				return &Measure{
					Case: c.Name, Pattern: m.Pattern, RelativeTo: m.RelativeTo,
					Above: bound(m.Above), Below: bound(m.Below),
				}
			case s.Memory != nil && s.Memory.RelativeTo != "":
				m := s.Memory
				return &Measure{Case: c.Name, Memory: m.Of, RelativeTo: m.RelativeTo, Above: bound(m.Above)}
			case s.Memory != nil:
				bytes, _ := repro.ParseSize(s.Memory.Above) // The manifest was checked when it was loaded.
				return &Measure{Case: c.Name, Memory: s.Memory.Of, Above: new(float64(bytes))}
			}
		}
	}
	return nil
}

// read gives the figure that the symptom bounds, and the median of each case's own figures.
func (m *Measure) read(record *repro.Record, result repro.Result) (figure *float64, byCase map[string]float64) {
	if m == nil {
		return nil, nil
	}
	byCase = map[string]float64{}
	for _, c := range result.Cases {
		var figures []float64
		for _, attempt := range c.Attempts {
			if found := m.figureIn(record.Step(attempt.Step).End); found != nil && attempt.Outcome != repro.Failed {
				figures = append(figures, *found)
			}
		}
		if middle := median(figures); middle != nil {
			byCase[c.Name] = *middle
		}
	}
	own, measured := byCase[m.Case]
	switch {
	case !measured:
		return nil, byCase
	case m.RelativeTo != "":
		return finite(own / byCase[m.RelativeTo]), byCase
	}
	return &own, byCase
}

func (m *Measure) figureIn(end *repro.End) *float64 {
	if peak, measured := end.Peaks[m.Memory]; measured && m.Memory != "" {
		return new(float64(peak.Bytes))
	}
	return finiteNumber(end.Matches[m.Pattern].Group)
}

func median(figures []float64) *float64 {
	sample := stats.Sample{Xs: slices.Sorted(slices.Values(figures)), Sorted: true}
	return finite(sample.Quantile(0.5)) // That is NaN for no figures.
}

func finiteNumber(text string) *float64 {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return nil
	}
	return finite(number)
}

// finite is nil for what JSON cannot hold.
func finite(number float64) *float64 {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	return &number
}
