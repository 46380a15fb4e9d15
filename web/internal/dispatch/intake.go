package dispatch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gpurepro/internal/usage"
	"gpurepro/repro"
	"gpurepro/store"
)

var errNewerEvent = errors.New("the event is of a newer kind")

// An intake checks one run's events before they are stored. It runs ahead of the store, so it is
// thrown away, with its link, when a commit fails.
type intake struct {
	record *repro.Record
	kind   repro.RunKind
	usage  usage.Meter
	limits repro.Limits
	last   int64
}

// admit returns the batch's new events up to the first bad one, and what is wrong with that.
func (in *intake) admit(batch []json.RawMessage) ([]store.RawEvent, error) {
	var fresh []store.RawEvent
	for _, text := range batch {
		var e repro.Event
		if err := json.Unmarshal(text, &e); err != nil {
			return fresh, fmt.Errorf("an event is malformed: %w", err)
		}
		if e.Seq > 0 && e.Seq <= in.last {
			continue // sent again, after an acknowledgement that never arrived
		}
		if e.Seq != in.last+1 {
			return fresh, fmt.Errorf("event %d came where %d was due", e.Seq, in.last+1)
		}
		if isNewer(e, text) {
			return fresh, errNewerEvent
		}
		if e.Finish != nil && len(e.Finish.Lacks) > 0 && !in.foundByInstalling(e.Finish.Lacks) {
			lacks := repro.DescribeNeeds(e.Finish.Lacks)
			return fresh, errors.New("it took the run, and then found that it lacks " + lacks)
		}
		if e.Shrink != nil && in.kind != repro.ShrinkRun {
			return fresh, errors.New("it reported a shrink that nobody asked for")
		}
		if err := in.usage.Add(e, len(text), in.limits); err != nil {
			return fresh, err
		}
		if err := in.record.Skim(e); err != nil {
			return fresh, err
		}
		in.last, fresh = e.Seq, append(fresh, store.RawEvent{Event: e, JSON: text})
	}
	return fresh, nil
}

// foundByInstalling reports whether the needs are ones that the agent could not probe before it took the run.
func (in *intake) foundByInstalling(lacks []repro.Need) bool {
	needs := in.record.Repro.Needs
	foreign := slices.ContainsFunc(lacks, func(need repro.Need) bool { return !slices.Contains(needs, need) })
	return len(in.record.Locks()) > 0 && len(lacks) <= len(needs) && !foreign
}

// isNewer reports whether all that an event says is in fields that this release does not know.
func isNewer(e repro.Event, text []byte) bool {
	if !reflect.DeepEqual(e, repro.Event{Seq: e.Seq, Time: e.Time, Step: e.Step}) {
		return false
	}
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	return strict.Decode(new(repro.Event)) != nil
}
