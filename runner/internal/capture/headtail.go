package capture

import (
	"bytes"
	"time"

	"gpurepro/repro"
)

const (
	// chunkCost is charged for each event, so that many tiny ones cannot outgrow the budget.
	chunkCost = 32
	// gapMark shows where the start or the middle of a line was dropped.
	gapMark = "[…]"
)

// A chunk is the output that one event will carry.
type chunk struct {
	repro.Output
	time time.Duration
	next int // the number of the line that the next byte would belong to
}

// A headTailBuffer fits a log into a budget of bytes. It sends the head at once, up to half of the budget,
// holds the tail until it is closed, and drops what lies between them.
type headTailBuffer struct {
	budget int
	send   func(time.Duration, repro.Output)

	spent, dropped int // in bytes
	headFull       bool
	tail           []chunk
	tailCost       int
	midLine        bool // the last byte dropped did not end a line
}

func (b *headTailBuffer) add(c chunk) {
	room := b.budget/2 - b.spent - chunkCost
	if !b.headFull && len(c.Text) <= room {
		b.emit(c)
		return
	}
	if !b.headFull && room > 0 {
		fits := bytes.LastIndexByte(c.Text[:room], '\n') + 1
		if fits == 0 && bytes.IndexByte(c.Text, '\n') < 0 {
			fits = room
		}
		b.emit(c.cut(fits))
	}
	b.headFull = true
	b.tail = append(b.tail, c)
	b.tailCost += len(c.Text) + chunkCost
	b.trim()
}

// trim drops the tail's oldest bytes until it fits, up to the end of a line where there is one.
func (b *headTailBuffer) trim() {
	for len(b.tail) > 0 {
		excess := b.spent + b.tailCost + len(gapMark) - b.budget
		if excess <= 0 {
			return
		}
		oldest := &b.tail[0]
		n := min(excess, len(oldest.Text))
		rest := bytes.IndexByte(oldest.Text[n-1:], '\n')
		if rest >= 0 && (n+rest < len(oldest.Text) || len(b.tail) > 1) {
			n += rest
		}
		b.midLine = !bytes.HasSuffix(oldest.cut(n).Text, newline)
		b.dropped += n
		b.tailCost -= n
		if len(oldest.Text) == 0 {
			b.tail[0] = chunk{}
			b.tail = b.tail[1:]
			b.tailCost -= chunkCost
		}
	}
}

// cut removes and returns the first n bytes.
func (c *chunk) cut(n int) chunk {
	front := *c
	front.Text, c.Text = c.Text[:n], c.Text[n:]
	c.Line += bytes.Count(front.Text, newline)
	return front
}

func (b *headTailBuffer) emit(c chunk) {
	if len(c.Text) > 0 {
		b.spent += len(c.Text) + chunkCost
		b.send(c.time, c.Output)
	}
}

// close sends the tail.
func (b *headTailBuffer) close() {
	if b.midLine && len(b.tail) > 0 {
		b.tail[0].Text = append([]byte(gapMark), b.tail[0].Text...)
	}
	for _, c := range b.tail {
		b.emit(c)
	}
	b.tail = nil
}
