package packages

import (
	"fmt"
	"io"
	"sync"
)

// maxUnreadLines is how far an install that waits for another may fall behind, before it misses lines.
const maxUnreadLines = 64

// A progressLog passes on whole lines, one at a time.
type progressLog struct {
	// follower, if set, returns where an install that is waiting for this one takes its lines, or nil.
	follower func() chan<- string

	mu sync.Mutex
	to io.Writer // guarded by mu
}

func (l *progressLog) say(format string, args ...any) {
	line := fmt.Sprintf(format+"\n", args...)
	l.write(line)
	if l.follower == nil {
		return
	}
	// This must not wait: on a full disk, the follower's writer waits for this install to stop.
	select {
	case l.follower() <- line:
	default:
	}
}

func (l *progressLog) write(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	io.WriteString(l.to, line)
}

// follow writes the lines that another install sends. Stop returns once those sent so far are written.
func (l *progressLog) follow() (to chan<- string, stop func()) {
	const end = "" // The channel is never closed, since the other install may still send.
	lines := make(chan string, maxUnreadLines)
	var writer sync.WaitGroup
	writer.Go(func() {
		for line := <-lines; line != end; line = <-lines {
			l.write(line)
		}
	})
	return lines, func() {
		lines <- end
		writer.Wait()
	}
}
