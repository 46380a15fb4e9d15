package step

import (
	"cmp"
	"fmt"
	"time"
)

// maxStretch bounds the whole time of a step, as a multiple of its timeout.
const maxStretch = 5

// A deadline decides when a step has had its time. A program that waits for us to take its output
// is not hanging, so that wait does not count towards its timeout.
type deadline struct {
	timeout time.Duration // the program's; 0 where only our own limit applies
	planned bool          // the timeout is a StopAfter, which the program is expected to reach
	allowed time.Duration // the time that has been granted so far
	most    time.Duration // the time that can ever be granted
}

func newDeadline(limits Limits) deadline {
	timeout := cmp.Or(limits.StopAfter, limits.Timeout)
	if timeout == 0 || timeout > limits.Time {
		return deadline{allowed: limits.Time, most: limits.Time}
	}
	return deadline{
		timeout: timeout, planned: limits.StopAfter > 0, allowed: timeout, most: min(maxStretch*timeout, limits.Time),
	}
}

// tolerance is the part of its timeout that a program may lose through us, and still count as hung.
func (d *deadline) tolerance() time.Duration { return d.timeout / 20 }

// extend is called once the allowed time has passed. It grants more time, or names our limit. If it does
// neither, the program has had all of its time.
func (d *deadline) extend(heldUp time.Duration) (more time.Duration, limit string) {
	owed := d.timeout + heldUp - d.allowed
	switch {
	case d.timeout == 0:
		return 0, fmt.Sprintf("time limit of %s", d.most)
	case owed <= d.tolerance(), d.allowed == d.most && d.planned:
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
