package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/runner/internal/cache"
)

// A spool is a run's events on disk, one to a line, so that line n is event n. It is not synced:
// a power cut ends the run anyway, and only the server's acknowledgement promises anything.
type spool struct {
	file    *os.File
	evict   func() bool // makes room on a full disk; nil in a spool that is only read
	grown   chan struct{}
	removed chan struct{}

	mu     sync.Mutex
	size   int64 // of the whole lines
	closed bool
	ending *wire.Abandon // what to say after the last event, if that may not be a Finish
}

func createSpool(path string, evict func() bool) (*spool, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	s := newSpool(file)
	s.evict = evict
	return s, err
}

func newSpool(file *os.File) *spool {
	return &spool{file: file, grown: make(chan struct{}, 1), removed: make(chan struct{})}
}

// recoverSpool opens what an earlier process left, up to its last whole event.
func recoverSpool(path string) (*spool, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := newSpool(file)
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil || !json.Valid(line) {
			break
		}
		s.size += int64(len(line))
	}
	s.close(&wire.Abandon{Lost: true, Reason: "The machine's agent was stopped during the run."})
	return s, nil
}

func (s *spool) append(e repro.Event) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	to := cache.EvictingWriter{To: s.file, Evict: s.evict}
	if _, err := to.Write(append(line, '\n')); err != nil {
		return err
	}
	s.change(func() { s.size += int64(len(line)) + 1 })
	return nil
}

func (s *spool) close(ending *wire.Abandon) { s.change(func() { s.closed, s.ending = true, ending }) }

func (s *spool) change(apply func()) {
	s.mu.Lock()
	apply()
	s.mu.Unlock()
	select {
	case s.grown <- struct{}{}:
	default:
	}
}

func (s *spool) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

func (s *spool) remove() {
	close(s.removed)
	s.file.Close()
	os.Remove(s.file.Name())
}

// A cursor reads a spool as it grows. A spool has one at a time.
type cursor struct {
	*spool
	offset int64
	skip   int64 // events that the server has already
}

func (s *spool) cursor(after int64) *cursor { return &cursor{spool: s, skip: after} }

// next waits for a batch. It returns no events when there will be no more, or when ctx ends.
func (c *cursor) next(ctx context.Context) ([]json.RawMessage, *wire.Abandon) {
	for {
		c.mu.Lock()
		size, closed, ending := c.size, c.closed, c.ending
		c.mu.Unlock()
		events, err := c.read(size)
		switch {
		case len(events) > 0:
			return events, nil
		case err != nil:
			const reason = "The machine could not read the run's evidence from its disk (%v)."
			return nil, &wire.Abandon{Reason: fmt.Sprintf(reason, withoutPath(err))}
		case closed:
			return nil, ending
		}
		select {
		case <-c.grown:
		case <-c.removed:
			return nil, nil
		case <-ctx.Done():
			return nil, nil
		}
	}
}

func (c *cursor) read(size int64) (events []json.RawMessage, err error) {
	unread := size - c.offset
	lines := bufio.NewReaderSize(io.NewSectionReader(c.file, c.offset, unread), int(min(unread, 64<<10)))
	for total := 0; c.offset < size && total < wire.MaxBatchBytes; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return events, err
		}
		c.offset += int64(len(line))
		if c.skip > 0 {
			c.skip--
			continue
		}
		events, total = append(events, line), total+len(line)
	}
	return events, nil
}
