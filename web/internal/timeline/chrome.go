package timeline

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"gpurepro/repro"
)

// maxTracks is how many of a lane's latest tracks a span is tried on, which bounds the work for each span.
const maxTracks = 32

type chromeEvent struct {
	Name     string         `json:"name"`
	Category repro.SpanKind `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Scope    string         `json:"s,omitempty"`
	Time     json.Number    `json:"ts"`
	Duration json.Number    `json:"dur,omitempty"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Args     chromeArgs     `json:"args,omitzero"`
}

type chromeArgs struct {
	Name               string `json:"name,omitempty"`
	Detail             string `json:"detail,omitempty"`
	Error              string `json:"error,omitempty"`
	InvalidatedCapture bool   `json:"invalidated_capture,omitempty"`
	Unfinished         bool   `json:"unfinished,omitempty"`
}

// WriteChromeTrace writes every span as a Chrome trace event, timed from its step's beginning so
// that cases lie one above the other.
func (r *Run) WriteChromeTrace(w io.Writer) error {
	c := chromeWriter{out: bufio.NewWriterSize(w, 64<<10)}
	c.out.WriteString(`{"displayTimeUnit":"ns","traceEvents":[`)
	for _, step := range r.record.Steps {
		trace := r.trace(step)
		lanes, process := trace.group(), 0
		for i, lane := range lanes {
			if i == 0 || lane.Process != lanes[i-1].Process {
				process = c.nextID()
				c.name("process_name", process, process, fmt.Sprintf("%s · process %d", step.Case, lane.Process))
			}
			c.lane(process, lane, trace.Began)
		}
	}
	c.out.WriteString("]}\n")
	return c.out.Flush()
}

type chromeWriter struct {
	out     *bufio.Writer // keeps the first error for Flush
	ids     int
	started bool
}

// nextID numbers a process or a thread anew. Perfetto needs thread ids to be unique across processes, but a
// sandbox gives every attempt the same ones.
func (c *chromeWriter) nextID() int {
	c.ids++
	return c.ids
}

func (c *chromeWriter) write(e chromeEvent) {
	if c.started {
		c.out.WriteString(",\n")
	}
	c.started = true
	text, _ := json.Marshal(e)
	c.out.Write(text)
}

func (c *chromeWriter) name(what string, process, thread int, name string) {
	args := chromeArgs{Name: name}
	c.write(chromeEvent{Name: what, Phase: "M", Time: "0", Process: process, Thread: thread, Args: args})
}

// lane writes a lane's spans. Slices on a track must nest, so a span that partly overlaps another goes on a
// further track.
func (c *chromeWriter) lane(process int, lane *Lane, began time.Duration) {
	var tracks []*track
	for _, s := range lane.spans {
		var chosen *track
		for _, t := range tracks {
			if t.take(s) {
				chosen = t
				break
			}
		}
		if chosen == nil {
			chosen = &track{id: c.nextID(), open: []time.Duration{s.End}}
			tracks = append(tracks[max(len(tracks)+1-maxTracks, 0):], chosen)
			c.name("thread_name", process, chosen.id, lane.Name)
		}
		e := chromeEvent{
			Name: s.Name, Category: s.Kind, Phase: "X",
			Time: microseconds(s.Start - began), Duration: microseconds(s.End - s.Start),
			Process: process, Thread: chosen.id,
			Args: chromeArgs{
				Detail: s.Detail, Error: s.Error, InvalidatedCapture: s.InvalidatedCapture, Unfinished: s.Unfinished,
			},
		}
		if s.Kind == repro.SpanMark {
			e.Phase, e.Scope, e.Duration = "i", "t", ""
		}
		c.write(e)
	}
}

type track struct {
	id   int
	open []time.Duration // the ends of the slices that contain the latest one
}

func (t *track) take(s *Span) bool {
	for len(t.open) > 0 && t.open[len(t.open)-1] <= s.Start {
		t.open = t.open[:len(t.open)-1]
	}
	if len(t.open) > 0 && t.open[len(t.open)-1] < s.End {
		return false
	}
	t.open = append(t.open, s.End)
	return true
}

func microseconds(d time.Duration) json.Number {
	return json.Number(fmt.Sprintf("%d.%03d", d/time.Microsecond, d%time.Microsecond))
}
