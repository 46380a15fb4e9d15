package sample

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// startMeter measures the processor time that this goroutine uses until the returned function is
// called. Wall time would count waiting on a busy machine, and so slow the sampling for no reason.
func startMeter() (stop func() time.Duration) {
	runtime.LockOSThread()
	began := threadTime()
	return func() time.Duration {
		defer runtime.UnlockOSThread()
		return threadTime() - began
	}
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every kernel has this clock
	return time.Duration(now.Nano())
}
