// Package usage holds evidence from other machines to the limits.
package usage

import (
	"encoding/json"
	"errors"
	"fmt"

	"gpurepro/repro"
)

// Evidence past any of these is refused. They leave room above what an honest runner writes.
const (
	maxNotes         = 100     // on one run
	maxSentenceBytes = 2000    // of a note, or of the reason why a run ended
	maxMachineBytes  = 8 << 10 // of a machine's description, as JSON
)

// A Meter adds up a run's evidence as it arrives from a machine that may not keep to the limits.
type Meter struct {
	log, artifacts, encoded, outline repro.Size
	spans, snapshots, notes          int
	shrinkEvents, shrinkBytes        int
}

// Add counts an event that took size bytes as JSON, and refuses it if that passes a limit.
func (u *Meter) Add(e repro.Event, size int, limits repro.Limits) error {
	u.encoded += repro.Size(size)
	u.spans += len(e.Spans)
	u.snapshots += len(e.Snapshots)
	if e.Output != nil {
		u.log += repro.Size(len(e.Output.Text))
	}
	if e.Artifact != nil {
		u.artifacts += repro.Size(len(e.Artifact.Bytes))
	}
	if e.Kind() == repro.OutlineEvent {
		u.outline += repro.Size(size)
	}
	if e.Note != "" {
		u.notes++
	}
	switch {
	case u.log > limits.Log:
		return fmt.Errorf("the log is over the limit of %s", limits.Log)
	case u.artifacts > repro.MaxArtifactBytes:
		return fmt.Errorf("the artifacts are over the limit of %s", repro.MaxArtifactBytes)
	case u.spans > limits.Spans:
		return fmt.Errorf("the timeline is over the limit of %d events", limits.Spans)
	case u.snapshots > limits.Snapshots:
		return fmt.Errorf("there are more than %d snapshots", limits.Snapshots)
	case u.encoded > MaxBytes(limits), u.outline > maxOutline(limits):
		return errors.New("the evidence is larger than any run within the limits can make it")
	case u.notes > maxNotes, len(e.Note) > maxSentenceBytes, e.Finish != nil && len(e.Finish.Reason) > maxSentenceBytes:
		return errors.New("the notes are too many or too long")
	case e.Shrink != nil:
		return u.addShrink(*e.Shrink, size)
	case e.Start != nil:
		return CheckMachine(e.Start.Machine)
	case e.End != nil && e.End.Runtimes != nil:
		return CheckMachine(repro.Machine{Own: e.End.Runtimes})
	}
	return nil
}

// MaxBytes bounds the JSON of a whole run, with room for the most wasteful honest encoding.
// That is 689 MiB with the default limits.
func MaxBytes(l repro.Limits) repro.Size {
	return maxOutline(l) + 16*l.Log + repro.Size(l.Spans)*256 + repro.Size(l.Snapshots)*4096 + 2*repro.MaxArtifactBytes
}

// maxOutline bounds the events that a verdict rests on, which are all held in memory to judge a run.
func maxOutline(l repro.Limits) repro.Size {
	return 16<<20 + repro.Size(l.Cases)*repro.Size(l.Repeat)*4096
}

// CheckMachine refuses a description that is too long to be one.
func CheckMachine(m repro.Machine) error {
	if text, _ := json.Marshal(m); len(text) > maxMachineBytes {
		return errors.New("the machine's description is too long")
	}
	return nil
}

// AdmitSaved is Saved.Record for a result that is to be stored, and so must keep to the limits.
func AdmitSaved(s repro.Saved, l repro.Limits) (*repro.Record, error) {
	record, err := s.Record()
	if err != nil {
		return nil, err
	}
	if _, err := l.Admit(s.Files); err != nil {
		return nil, err
	}
	var meter Meter
	for _, e := range s.Events {
		text, _ := json.Marshal(e) // it was read from JSON
		if err := meter.Add(e, len(text), l); err != nil {
			return nil, &repro.Problem{Message: err.Error()}
		}
	}
	return record, nil
}
