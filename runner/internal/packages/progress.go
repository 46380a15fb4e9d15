package packages

import (
	"fmt"
	"io"
	"sync"
)

// A progressLog passes on whole lines, one at a time.
type progressLog struct {
	// follower, if set, returns the log of an install that is waiting for this one, or nil.
	follower func() *progressLog

	mu sync.Mutex
	to io.Writer // guarded by mu
}

func (l *progressLog) say(format string, args ...any) {
	line := fmt.Sprintf(format+"\n", args...)
	l.write(line)
	if l.follower != nil {
		if other := l.follower(); other != nil {
			other.write(line)
		}
	}
}

func (l *progressLog) write(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	io.WriteString(l.to, line)
}

// close drops what another install may still say.
func (l *progressLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.to = io.Discard
}
