package step

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// maxStretch bounds the real time of a step, as a multiple of its timeout.
const maxStretch = 5

// leastSuspension is the shortest pause that counts as a suspension. A busy machine keeps no process waiting so long.
const leastSuspension = 2 * time.Second

// A deadline decides when a step has had its time. A program that waits for us to take its output
// is not hanging, so that wait does not count towards its timeout.
type deadline struct {
	timeout time.Duration // the program's; 0 where only our own limit applies
	allowed time.Duration // the real time that has been granted so far
	most    time.Duration // the real time that can ever be granted
}

func newDeadline(timeout, limit time.Duration) deadline {
	if timeout == 0 || timeout > limit {
		return deadline{allowed: limit, most: limit}
	}
	return deadline{timeout: timeout, allowed: timeout, most: min(maxStretch*timeout, limit)}
}

// tolerance is the part of its timeout that a program may lose through us, and still count as hung.
func (d *deadline) tolerance() time.Duration { return d.timeout / 20 }

// extend is called once the allowed time has passed. It grants more time, or names our limit. If it does
// neither, the program has hung.
func (d *deadline) extend(heldUp time.Duration) (more time.Duration, limit string) {
	owed := d.timeout + heldUp - d.allowed
	switch {
	case d.timeout == 0:
		return 0, fmt.Sprintf("time limit of %s", d.most)
	case owed <= d.tolerance():
		return 0, ""
	case d.allowed == d.most:
		return 0, fmt.Sprintf("time limit of %s for a program that prints faster than its output can be searched",
			d.most)
	default:
		more = min(owed, d.most-d.allowed)
		d.allowed += more
		return more, ""
	}
}

// noticeSuspension tells whether this process has stood still for the given time, as after Ctrl-Z.
// The program then stood still too, or had nobody to take its output, and its timeout proves nothing.
func noticeSuspension(ctx context.Context, least time.Duration) (suspended func() bool) {
	var mu sync.Mutex
	awake, seen := time.Now(), false
	suspended = func() bool {
		mu.Lock()
		defer mu.Unlock()
		seen = seen || time.Since(awake) > least
		awake = time.Now()
		return seen
	}
	go func() {
		tick := time.Tick(least / 8)
		for {
			select {
			case <-tick:
				suspended()
			case <-ctx.Done():
				return
			}
		}
	}()
	return suspended
}
