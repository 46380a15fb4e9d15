package timeline

import (
	"encoding/json"
	"io"
	"time"
)

const (
	maxInteractive = 250_000 // the most spans in a run that a browser is asked to load and zoom
	maxText        = 1024    // bytes kept of each name or detail
)

// Interactive reports whether the run is small enough to zoom in a page.
func (r *Run) Interactive() bool { return r.count <= maxInteractive }

// WriteCompact writes what static/timeline-data.js reads: the lanes of each trace, as rows of numbers. A span is
// six numbers: nanoseconds since the previous start (at first, since the focus began), its length, and the indexes
// in "texts" of its kind, name, detail and problem.
func (r *Run) WriteCompact(w io.Writer) error {
	compact := struct {
		Texts  []string            `json:"texts"`
		Traces map[int][][][]int64 `json:"traces"` // by step, lane and row
	}{Texts: []string{}, Traces: map[int][][][]int64{}}
	indexes := map[string]int64{}
	index := func(text string) int64 {
		text = text[:min(len(text), maxText)]
		if _, known := indexes[text]; !known {
			indexes[text], compact.Texts = int64(len(compact.Texts)), append(compact.Texts, text)
		}
		return indexes[text]
	}
	encode := func(row []*Span, previous time.Duration) []int64 {
		numbers := make([]int64, 0, 6*len(row))
		for _, s := range row {
			numbers = append(numbers, int64(s.Start-previous), int64(s.End-s.Start),
				index(string(s.Kind)), index(s.Name), index(s.Detail), index(Problem(s)))
			previous = s.Start
		}
		return numbers
	}
	if r.Interactive() {
		for _, t := range r.Traces() {
			lanes, _ := t.Lanes()
			for _, lane := range lanes {
				var rows [][]int64
				for _, row := range lane.Rows {
					rows = append(rows, encode(row, t.Focus.Start))
				}
				compact.Traces[t.Step.Number] = append(compact.Traces[t.Step.Number], rows)
			}
		}
	}
	return json.NewEncoder(w).Encode(compact)
}
