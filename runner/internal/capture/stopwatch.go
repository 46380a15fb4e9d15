package capture

import (
	"sync"
	"time"
)

// A stopwatch adds up the time between each start and stop. It can be read while it runs.
type stopwatch struct {
	mu    sync.Mutex // guards the rest
	total time.Duration
	since time.Time // zero while it is stopped
}

func (w *stopwatch) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Now()
}

func (w *stopwatch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.total += time.Since(w.since)
	w.since = time.Time{}
}

func (w *stopwatch) read() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() {
		return w.total
	}
	return w.total + time.Since(w.since)
}
