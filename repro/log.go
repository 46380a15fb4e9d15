package repro

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"time"
)

type timedOutput struct {
	Output
	time time.Duration
}

// A Line is one stored line of a step's output.
type Line struct {
	Number  int
	Time    time.Duration // when it began to arrive
	Stderr  bool
	Text    []byte // as printed, without the newline
	Skipped int    // how many lines just before it were not stored
}

// Lines yields the step's stored lines in order.
func (s *Step) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		rests := s.continuations()
		latest := 0
		for _, chunk := range s.output {
			number := chunk.Line - 1
			for text := range bytes.Lines(chunk.Text) {
				number++
				if number <= latest {
					continue
				}
				if text[len(text)-1] != '\n' {
					text = append(text[:len(text):len(text)], rests[number]...)
				}
				line := Line{
					Number: number, Time: chunk.time, Stderr: chunk.Stderr,
					Text: bytes.TrimSuffix(text, []byte("\n")), Skipped: number - latest - 1,
				}
				latest = number
				if !yield(line) {
					return
				}
			}
		}
	}
}

// continuations collects, by line number, what arrived after a line had begun.
func (s *Step) continuations() map[int][]byte {
	rests := map[int][]byte{}
	latest := 0
	for _, chunk := range s.output {
		if chunk.Line <= latest {
			for rest := range bytes.Lines(chunk.Text) {
				rests[chunk.Line] = append(rests[chunk.Line], rest...)
				break
			}
		}
		latest = max(latest, chunk.Line+bytes.Count(chunk.Text[:len(chunk.Text)-1], []byte("\n")))
	}
	return rests
}

// WriteLog writes every step's output as plain text, each under a heading.
func (r *Record) WriteLog(to io.Writer) error {
	w := bufio.NewWriterSize(to, 64<<10)
	for _, step := range r.Steps {
		fmt.Fprintf(w, "=== %s\n$ %s\n", step.Title(), step.Command)
		for line := range step.Lines() {
			if line.Skipped > 0 {
				fmt.Fprintf(w, "=== %d lines were not stored\n", line.Skipped)
			}
			w.Write(line.Text)
			w.WriteByte('\n')
		}
		if step.End != nil && step.End.DroppedBytes > 0 {
			fmt.Fprintf(w, "=== %s of output was past the log limit\n", step.End.DroppedBytes)
		}
		fmt.Fprintf(w, "=== %s\n\n", step.Ending())
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "=== %s\n", note)
	}
	return w.Flush()
}
