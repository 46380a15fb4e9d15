package runner

import (
	"bufio"
	"io"
	"strings"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/trace"
)

// spanBytes is the room for an average span as JSON. One that takes more counts as several.
const spanBytes = 256

// A spanSender turns one step's trace records into events, as far as its share of the run's spans goes.
type spanSender struct {
	*run
	step  int
	ended time.Duration // which is also the end of each call that never returned
	share int

	count, bytes, dropped int
	batch                 []repro.Span
	batchBytes            int
}

// send takes the folder of record files, as a dirstream.
func (s *spanSender) send(records *bufio.Reader) error {
	defer s.flush()
	return dirstream.Read(records, func(_ dirstream.Entry, file io.Reader) error {
		droppedByTracer, err := trace.Read(file, s.journal.origin, s.add)
		s.dropped += droppedByTracer
		return err
	})
}

// used is how much of the share has gone.
func (s *spanSender) used() int { return min(s.share, max(s.count, s.bytes/spanBytes)) }

func (s *spanSender) add(span repro.Span) {
	room := s.share
	if span.Kind == repro.SpanCall && span.Error == "" && !span.Unfinished && !span.InvalidatedCapture {
		room -= s.share / 4 // uneventful calls leave room for work on the device, which is recorded late
	}
	if s.used() >= room {
		s.dropped++
		return
	}
	if span.Unfinished {
		span.End = max(span.Start, s.ended)
	}
	redact := s.runner.redactor.String
	span.Name, span.Detail, span.Error = redact(span.Name), redact(span.Detail), redact(span.Error)
	size := encodedSize(span)
	if s.batchBytes+size > maxEventBytes/2 {
		s.flush()
	}
	s.batch = append(s.batch, span)
	s.batchBytes += size
	s.bytes += size
	s.count++
}

func (s *spanSender) flush() {
	if len(s.batch) > 0 {
		s.journal.add(repro.Event{Step: s.step, Spans: s.batch})
	}
	s.batch, s.batchBytes = nil, 0
}

// encodedSize is no less than what the span takes as JSON.
func encodedSize(span repro.Span) int {
	size := 200 // for the keys and the numbers
	for _, text := range []string{span.Name, span.Detail, span.Error} {
		size += len(text)
		for _, char := range text {
			if char < ' ' || char > '~' || strings.ContainsRune(`"\<>&`, char) {
				size += len(`\u0000`) - 1
			}
		}
	}
	return size
}
