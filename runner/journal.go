package runner

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"gpurepro/repro"
)

const (
	// maxEventBytes is the most that one event takes as JSON, so that it always fits in an agent's batch.
	maxEventBytes = 512 << 10
	// maxNotes is the most notes on one run, which is fewer than a server accepts. Later ones are left out.
	maxNotes = 50
)

// A journal numbers a run's events, and holds each to the rules that a server will apply.
type journal struct {
	began  time.Time
	origin time.Duration // began, on the clock that tracers read
	emit   func(repro.Event) error
	abort  func()

	mu      sync.Mutex // guards the rest while a step runs
	seq     int64
	record  repro.Record // without output, snapshots and spans
	failure error
}

func newJournal(job Job, emit func(repro.Event) error, abort func()) *journal {
	var origin unix.Timespec
	unix.ClockGettime(unix.CLOCK_MONOTONIC, &origin)
	return &journal{
		began: time.Now(), origin: time.Duration(origin.Nano()), emit: emit, abort: abort,
		record: repro.Record{Repro: job.Repro, Values: job.Values},
	}
}

func (j *journal) now() time.Duration { return time.Since(j.began) }

// add gives the event its number, and the present time if it has none. The first failure aborts the run.
func (j *journal) add(e repro.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failure != nil {
		return
	}
	j.seq++
	e.Seq = j.seq
	if e.Time == 0 {
		e.Time = j.now()
	}
	j.failure = j.record.Skim(e)
	if j.failure == nil {
		j.failure = j.emit(e)
	}
	if j.failure != nil {
		j.abort()
	}
}

// note adds a note, unless the run has the same one already.
func (j *journal) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(j.record.Notes) < maxNotes && !slices.Contains(j.record.Notes, text) {
		j.add(repro.Event{Note: text})
	}
}

// tooLarge reports whether an event with this part could pass maxEventBytes.
func tooLarge(part any) bool {
	const otherFields = 1024 // far more than an event's number, step and time take
	text, _ := json.Marshal(part)
	return len(text) > maxEventBytes-otherFields
}
