package capture

import (
	"sync"
	"time"

	"gpurepro/internal/awake"
)

// A stopwatch adds up the time between each start and stop, without suspensions. It can be read while it runs.
type stopwatch struct {
	mu      sync.Mutex // guards the rest
	total   time.Duration
	running bool
	since   awake.Time
}

func (w *stopwatch) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running, w.since = true, awake.Now()
}

func (w *stopwatch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.total += awake.Since(w.since)
	w.running = false
}

func (w *stopwatch) read() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.running {
		return w.total
	}
	return w.total + awake.Since(w.since)
}
