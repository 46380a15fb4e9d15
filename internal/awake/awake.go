// Package awake is a clock that stands still while this process does, as after Ctrl-Z or in a paused container.
// A time limit on it is never used up by a suspension.
package awake

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// The clock is read at every tick, and no gap between two readings counts as more than two ticks. After a SIGCONT
// the ticks are short, and lengthen only slowly. So the suspensions that follow it, however many and short, add
// little to the time that the process really had.
const (
	longestTick  = 50 * time.Millisecond
	shortestTick = time.Millisecond
	ticksToGrow  = 50 // a tick is this part of the time since the last SIGCONT
)

// A Time is a reading of the clock. Subtracting one from another gives a duration.
type Time = time.Duration

// There is one clock, since a suspension stops the whole process. It starts when it is first read.
var theClock = sync.OnceValue(func() *clock {
	c := &clock{lastRead: time.Now(), continued: -longestTick * ticksToGrow}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	go c.keepReading(continued)
	return c
})

type clock struct {
	mu        sync.Mutex // guards the rest
	now       Time
	lastRead  time.Time
	continued Time // when the last SIGCONT came
}

func (c *clock) read() (now Time, tick time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tick = min(max((c.now-c.continued)/ticksToGrow, shortestTick), longestTick)
	realNow := time.Now()
	c.now += min(realNow.Sub(c.lastRead), 2*tick)
	c.lastRead = realNow
	return c.now, tick
}

func (c *clock) keepReading(continued <-chan os.Signal) {
	timer := time.NewTimer(0)
	for {
		select {
		case <-timer.C:
		case <-continued:
			c.mu.Lock()
			c.continued = c.now
			c.mu.Unlock()
		}
		_, tick := c.read()
		timer.Reset(tick)
	}
}

// Now reads the clock.
func Now() Time {
	now, _ := theClock().read()
	return now
}

// Since is how long this process has been awake since then.
func Since(then Time) time.Duration { return Now() - then }

// WithTimeoutCause is context.WithTimeoutCause on this clock. The context has no Deadline, and its Err is Canceled.
func WithTimeoutCause(ctx context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	return WithGrowingTimeout(ctx, func() time.Duration { return timeout }, cause)
}

// WithGrowingTimeout is WithTimeoutCause for a timeout that may be raised meanwhile.
func WithGrowingTimeout(
	ctx context.Context, timeout func() time.Duration, cause error,
) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	began := Now()
	go func() {
		for left := timeout(); left > 0; left = timeout() - Since(began) {
			select {
			case <-time.After(left):
			case <-ctx.Done():
				return
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
