package logview

import (
	"bytes"
	"slices"
	"time"

	"gpurepro/repro"
)

// TailLines is how many lines a Tail holds. When more arrive at once, a live page links to the rest.
const TailLines = 100

// A Tail follows a running step in bounded memory. It keeps the newest lines that began or grew
// since they were last taken.
type Tail struct {
	rows       []Row
	hidden     int                 // how many lines were dropped since the last Take
	hiddenFrom int                 // the number of the first of those
	latest     int                 // the highest line number so far
	last       map[bool]repro.Line // by Stderr: the line that the stream may continue
}

// NewTail goes on from the lines that the step has so far.
func NewTail(step *repro.Step) *Tail {
	t := &Tail{last: map[bool]repro.Line{}}
	for line := range step.Lines() {
		t.latest, t.last[line.Stderr] = line.Number, line
	}
	for stderr, line := range t.last {
		line.Text = grow(nil, line.Text) // Copy the text, so that the step's output can be freed.
		t.last[stderr] = line
	}
	return t
}

// Add takes the step's next output.
func (t *Tail) Add(at time.Duration, output repro.Output) {
	number := output.Line
	for text := range bytes.Lines(output.Text) {
		text = bytes.TrimSuffix(text, []byte("\n"))
		if line := t.last[output.Stderr]; number > t.latest {
			skipped := number - t.latest - 1
			t.put(repro.Line{Number: number, Time: at, Stderr: output.Stderr, Text: text, Skipped: skipped})
			t.latest = number
		} else if number == line.Number {
			line.Text = grow(line.Text, text)
			t.put(line)
		}
		number++
	}
}

// grow appends to a line, but keeps no more than can be shown: the beginning of its latest redraw.
func grow(line, more []byte) []byte {
	line = slices.Concat(line, more)
	if len(line) > 2*MaxLineBytes {
		line = line[bytes.LastIndexByte(bytes.TrimRight(line, "\r"), '\r')+1:]
	}
	return bytes.Clone(line[:min(len(line), 2*MaxLineBytes)])
}

func (t *Tail) put(line repro.Line) {
	t.last[line.Stderr] = line
	if line.Number <= t.latest {
		if i := slices.IndexFunc(t.rows, func(r Row) bool { return r.Number == line.Number }); i >= 0 {
			t.rows[i].Line = line
			return
		}
	}
	t.rows = append(t.rows, Row{Line: line})
	if len(t.rows) > TailLines {
		t.hidden++
		if t.hidden == 1 {
			t.hiddenFrom = t.rows[0].Number
		}
		t.rows = t.rows[1:]
	}
}

// Take returns the lines that are new or changed.
func (t *Tail) Take() []Row {
	rows := t.rows
	if len(rows) > 0 {
		rows[0].Hidden, rows[0].HiddenFrom = t.hidden, t.hiddenFrom
	}
	t.rows, t.hidden, t.hiddenFrom = nil, 0, 0
	return rows
}
