package usage

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"gpurepro/repro"
)

func TestAPacedSearchKeepsToTheLimitsAndAnUnpacedOneDoesNot(t *testing.T) {
	const candidates = 3000
	for _, paced := range []bool{true, false} {
		var meter Meter
		var state, last repro.ShrinkProgress
		var err error
		pacer := ShrinkPacer{Time: 10 * time.Minute}
		for i := 1; i <= candidates && err == nil; i++ {
			state.Tried, state.Done = i, i == candidates
			state.Best = &repro.Cut{Edited: repro.Files{"main.c": bytes.Repeat([]byte("x"), 20_000-i)}}
			p, due := state, true
			if paced {
				p, due = pacer.Next(state, pacer.Time*time.Duration(i)/candidates)
			}
			if due {
				text, _ := json.Marshal(p)
				last, err = p, meter.Add(repro.Event{Shrink: &p}, len(text), repro.DefaultLimits())
			}
		}
		if (err == nil) != paced || paced && last != state {
			t.Errorf("paced is %t: the search ended at candidate %d with %v", paced, last.Tried, err)
		}
	}
}
