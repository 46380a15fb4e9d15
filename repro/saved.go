package repro

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// savedFormat is the newest version, which added the events of artifacts and shrinks. Every earlier one opens too.
const savedFormat = 2

// Saved is a whole result outside a server: what `gpurepro run --out` writes and `submit` uploads.
type Saved struct {
	Format int     `json:"gpurepro_result"`
	Files  Files   `json:"files"`
	Values Values  `json:"params"`
	Events []Event `json:"events"`
	// Parent is the id of the report whose permalink was run, if one was.
	Parent string `json:"parent,omitempty"`
}

// Write stores the result in the oldest format that can hold it, so that earlier releases open what they can.
func (s Saved) Write(w io.Writer) error {
	s.Format = s.OldestFormat()
	return json.NewEncoder(w).Encode(s)
}

// OldestFormat is the first that has all the kinds of the result's events.
func (s Saved) OldestFormat() int {
	if slices.ContainsFunc(s.Events, func(e Event) bool { return e.Artifact != nil || e.Shrink != nil }) {
		return savedFormat
	}
	return 1
}

// ReadSaved reads what Write wrote.
func ReadSaved(r io.Reader) (Saved, error) {
	var s Saved
	if err := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop))).Decode(&s); err != nil {
		return s, fmt.Errorf("%w: %w", &Problem{Message: "this is not a whole result from `gpurepro run --out`"}, err)
	}
	return s, nil
}

// Record checks the saved events and puts them together.
func (s Saved) Record() (*Record, error) {
	if s.Format < 1 {
		return nil, &Problem{Message: "this is not a result from `gpurepro run --out`"}
	}
	if s.Format > savedFormat {
		return nil, problemf("this result has format %d, from a newer release; upgrade gpurepro to read it", s.Format)
	}
	r, err := Load(s.Files)
	if err != nil {
		return nil, err
	}
	values, err := r.Resolve(s.Values)
	if err != nil {
		return nil, err
	}
	record := &Record{Repro: r, Values: values}
	if err := s.replay(record); err != nil {
		return nil, &Problem{Message: "the saved result is damaged: " + err.Error()}
	}
	return record, nil
}

func (s Saved) replay(record *Record) error {
	for i, e := range s.Events {
		if e.Seq != int64(i+1) {
			return fmt.Errorf("event %d is missing", i+1)
		}
		if err := record.Add(e); err != nil {
			return err
		}
	}
	if record.Finish == nil {
		return errors.New("it stops before the run's end")
	}
	return nil
}
