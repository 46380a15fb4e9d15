package timeline

import (
	"time"

	"gpurepro/repro"
)

// maxShared bounds the tables of labels and texts, which would only add to a trace whose spans all differ.
const maxShared = 1 << 15

// A Span is a repro.Span in a fifth of the memory, because spans that differ only in their times share a Label.
type Span struct {
	Start, End time.Duration
	*Label
}

// A Label is all of a repro.Span but its times.
type Label struct {
	Kind                           repro.SpanKind
	Name, Lane, Detail, Error      string
	Process                        int
	InvalidatedCapture, Unfinished bool
}

// OnDevice reports whether the span is work on a device.
func (s *Span) OnDevice() bool { return repro.Span{Kind: s.Kind}.OnDevice() }

// A Run is the spans of a record's steps.
type Run struct {
	record  *repro.Record
	batches map[int][][]Span // by step
	count   int
	labels  map[Label]*Label
	texts   map[string]string
}

// Of starts with the spans that the record holds. A large run's are better left out of it, and added one batch at
// a time.
func Of(record *repro.Record) *Run {
	r := &Run{record: record, batches: map[int][][]Span{}, labels: map[Label]*Label{}, texts: map[string]string{}}
	for _, step := range record.Steps {
		r.Add(step.Number, step.Spans)
	}
	return r
}

// Count is how many spans there are.
func (r *Run) Count() int { return r.count }

// Add takes spans of a step. It ignores those of a step that began after the record was read.
func (r *Run) Add(number int, spans []repro.Span) {
	step := r.record.Step(number)
	if step == nil || len(spans) == 0 {
		return
	}
	began := beginning(step)
	clamp := func(at time.Duration) time.Duration { return min(max(at, began), began+maxLength) }
	batch := make([]Span, len(spans))
	for i, s := range spans {
		batch[i] = Span{Start: clamp(s.Start), End: clamp(max(s.Start, s.End)), Label: r.label(s)}
		if s.Kind == repro.SpanMark {
			batch[i].End = batch[i].Start
		}
	}
	r.batches[number] = append(r.batches[number], batch)
	r.count += len(batch)
}

func beginning(step *repro.Step) time.Duration { return min(max(step.Began, 0), 100*maxLength) }

func (r *Run) label(s repro.Span) *Label {
	label := Label{
		Kind: s.Kind, Name: s.Name, Lane: s.Lane, Detail: s.Detail, Error: s.Error, Process: s.Process,
		InvalidatedCapture: s.InvalidatedCapture, Unfinished: s.Unfinished,
	}
	if shared := r.labels[label]; shared != nil {
		return shared
	}
	if len(r.labels) == maxShared {
		clear(r.labels)
		clear(r.texts)
	}
	shared := new(label)
	for _, text := range []*string{(*string)(&shared.Kind), &shared.Name, &shared.Lane, &shared.Detail} {
		if _, known := r.texts[*text]; !known {
			r.texts[*text] = *text
		}
		*text = r.texts[*text]
	}
	r.labels[*shared] = shared
	return shared
}
