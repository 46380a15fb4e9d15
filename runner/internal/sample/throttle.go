package sample

// A throttle makes the budget of snapshots last. Each time half of what was left is spent, it skips more samples.
type throttle struct {
	slowBelow int // the budget below which it slows down next
	skip      int // how many samples to skip between two that are sent
	skipped   int
}

// due reports whether to send this sample.
func (t *throttle) due(budget int) bool {
	if budget < t.slowBelow {
		t.slowBelow /= 2
		t.skip = 2*t.skip + 3
	}
	t.skipped++
	if t.skipped <= t.skip || budget <= 0 {
		return false
	}
	t.skipped = 0
	return true
}
