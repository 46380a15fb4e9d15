package step

import (
	"testing"
	"time"
)

func TestADeadlineMakesUpForOurSlownessOnlySoFar(t *testing.T) {
	for _, test := range []struct {
		heldShare float64
		after     time.Duration
		hung      bool
	}{
		{heldShare: 0, after: 16 * time.Second, hung: true},
		{heldShare: 0.5, after: 31 * time.Second, hung: true},
		{heldShare: 0.9, after: 80 * time.Second, hung: false},
	} {
		d := newDeadline(Limits{Timeout: 16 * time.Second, Time: time.Hour})
		more, limit := d.allowed, ""
		for more > 0 {
			more, limit = d.extend(time.Duration(float64(d.allowed) * test.heldShare))
		}
		if d.allowed != test.after || (limit == "") != test.hung {
			t.Errorf("held up for %v of the time, it ended after %s at the limit %q", test.heldShare, d.allowed, limit)
		}
	}
}
