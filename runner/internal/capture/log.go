// Package capture turns a command's two streams of bytes into numbered, redacted lines. It shows
// all of them to a matcher, as they were printed, and keeps as many as a budget allows.
package capture

import (
	"bytes"
	"io"
	"sync"
	"time"

	"gpurepro/internal/match"
	"gpurepro/repro"
)

const (
	// delay is how long output is held so that more can go in the same event. An unfinished line
	// waits as long again for its end.
	delay = 10 * time.Millisecond
	// chunkBytes is the size at which output is sent without waiting, which keeps events small.
	chunkBytes = 128 << 10
	// maxLineBytes bounds what is held for matching. A longer line is matched in pieces.
	maxLineBytes = 32 << 20
)

// A Log takes the output of one step.
type Log struct {
	redactor Redactor
	matcher  *match.Matcher
	now      func() time.Duration

	mu      sync.Mutex // guards the rest
	streams [2]stream
	lines   int
	pending *chunk // grows until the timer fires
	timer   *time.Timer
	buffer  headTailBuffer
}

// A stream is stdout or stderr.
type stream struct {
	log     *Log
	stderr  bool
	writing stopwatch // the time spent in Write
	raw     []byte    // an unfinished line, or its end, not yet redacted
	fresh   bool      // raw began since the timer last fired
	line    int       // the number of the unfinished line, once some of it has been passed on
	begun   []byte    // what has been passed on of that line
}

// New returns a Log that calls send, serially, with at most budget bytes.
func New(
	budget repro.Size, redactor Redactor, matcher *match.Matcher,
	now func() time.Duration, send func(time.Duration, repro.Output),
) *Log {
	matcher.Redact = redactor.clean
	l := &Log{redactor: redactor, matcher: matcher, now: now, buffer: headTailBuffer{budget: int(budget), send: send}}
	l.streams = [2]stream{{log: l}, {log: l, stderr: true}}
	return l
}

// Stdout takes the command's standard output.
func (l *Log) Stdout() io.Writer { return &l.streams[0] }

// Stderr takes the command's standard error.
func (l *Log) Stderr() io.Writer { return &l.streams[1] }

// HeldUp is how long the command's output has had to wait while it was searched and sent.
func (l *Log) HeldUp() time.Duration {
	return max(l.streams[0].writing.read(), l.streams[1].writing.read())
}

func (s *stream) Write(data []byte) (int, error) {
	s.writing.start()
	defer s.writing.stop()
	l := s.log
	l.mu.Lock()
	defer l.mu.Unlock()
	lastNewline := bytes.LastIndexByte(data, '\n')
	s.fresh = s.fresh || len(s.raw) == 0 || lastNewline >= 0
	s.raw = append(s.raw, data...)
	if lastNewline >= 0 {
		s.release(len(s.raw) - len(data) + lastNewline + 1)
	} else if len(s.raw) >= chunkBytes/2 {
		s.release(l.redactor.safeLength(s.raw))
	}
	l.startTimer()
	return len(data), nil
}

func (l *Log) startTimer() {
	if l.timer == nil {
		l.timer = time.AfterFunc(delay, l.tick)
	}
}

// tick sends the pending output, with each unfinished line that has waited for a whole delay.
func (l *Log) tick() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = nil
	for i := range l.streams {
		if s := &l.streams[i]; s.fresh && len(s.raw) > 0 {
			s.fresh = false
			l.startTimer()
		} else {
			s.release(l.redactor.safeLength(s.raw))
		}
	}
	l.flush()
}

// release passes on the first n bytes of raw: whole lines, or a part of one.
func (s *stream) release(n int) {
	l := s.log
	text := s.raw[:n]
	if first := bytes.IndexByte(text, '\n') + 1; len(text) > 0 && (s.line != 0 || first == 0) {
		if first == 0 {
			first = len(text)
		}
		s.continueLine(text[:first])
		text = text[first:]
	}
	if len(text) > 0 {
		s.scan(l.lines+1, text)
		l.add(s.stderr, l.lines+1, text)
		l.lines += bytes.Count(text, newline)
	}
	s.raw = s.raw[:copy(s.raw, s.raw[n:])]
}

func (s *stream) scan(first int, lines []byte) {
	if s.stderr {
		s.log.matcher.ScanStderr(first, lines)
	} else {
		s.log.matcher.Scan(first, lines)
	}
}

var newline = []byte("\n")

// continueLine passes on a part of a line. The matcher sees the line only once it is whole.
func (s *stream) continueLine(part []byte) {
	l := s.log
	if s.line == 0 {
		l.lines++
		s.line = l.lines
	}
	l.add(s.stderr, s.line, part)
	s.begun = append(s.begun, part...)
	ended := bytes.HasSuffix(part, newline)
	if ended || len(s.begun) > maxLineBytes {
		s.scan(s.line, s.begun)
		s.begun = nil
	}
	if ended {
		s.line = 0
	}
}

func (l *Log) add(stderr bool, line int, text []byte) {
	text = l.redactor.clean(text)
	if p := l.pending; p != nil && (p.Stderr != stderr || p.next != line || len(p.Text) >= chunkBytes) {
		l.flush()
	}
	if l.pending == nil {
		l.pending = &chunk{Output: repro.Output{Stderr: stderr, Line: line}, time: l.now()}
	}
	l.pending.Text = append(l.pending.Text, text...)
	l.pending.next = line + bytes.Count(text, newline)
	if line < l.lines {
		l.flush() // later lines began meanwhile, so what follows has another number
	}
}

func (l *Log) flush() {
	if l.pending != nil {
		l.buffer.add(*l.pending)
		l.pending = nil
	}
}

// Close sends what is left, and records the matches and the counts of lines and dropped bytes in end.
// It returns how much of the budget was used.
func (l *Log) Close(end *repro.End) repro.Size {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.streams {
		s := &l.streams[i]
		s.release(len(s.raw))
		s.scan(s.line, s.begun)
	}
	l.flush()
	l.buffer.close()
	l.matcher.Record(end)
	end.Lines, end.DroppedBytes = l.lines, repro.Size(l.buffer.dropped)
	return repro.Size(l.buffer.spent)
}
