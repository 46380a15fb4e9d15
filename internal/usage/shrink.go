package usage

import (
	"encoding/json"
	"errors"
	"time"

	"gpurepro/repro"
)

const (
	// MaxCutBytes bounds a best candidate as JSON, so that it fits in one event.
	MaxCutBytes = 500 << 10

	// A ShrinkPacer spreads about this many events, and this many bytes of candidates, over a search's time.
	pacedEvents, pacedBytes = 600, 2 << 20
	// A Meter refuses more than these, which leaves room for a search that ends late.
	maxShrinkEvents, maxShrinkBytes = 4 * pacedEvents, 4 * pacedBytes
)

// A ShrinkPacer thins out a search's progress, so that its events keep to the limits.
type ShrinkPacer struct {
	Time time.Duration // what the search is given

	due           time.Duration
	events, bytes int
	sent          *repro.Cut
}

// Next takes the search's whole state at the given time since it began, and gives the event to send, if one is due.
// Best must stay the same pointer until a better candidate is found. Call it as often as you like: a candidate that
// was held back goes with a later event. The state that is Done is always sent.
func (s *ShrinkPacer) Next(p repro.ShrinkProgress, elapsed time.Duration) (_ repro.ShrinkProgress, due bool) {
	if !p.Done && (elapsed < s.due || s.events >= maxShrinkEvents-1) {
		return p, false
	}
	s.due, s.events = elapsed+max(s.Time/pacedEvents, time.Second/2), s.events+1
	if p.Best == s.sent {
		p.Best = nil
		return p, true
	}
	text, _ := json.Marshal(p.Best)
	earned := pacedBytes * min(1, float64(elapsed)/float64(max(s.Time, 1)))
	switch {
	case len(text) > MaxCutBytes && p.Done:
		p.Best, p.Confirmed = nil, false
		p.Reason += " The best candidate is too large to report."
	case len(text) > MaxCutBytes, !p.Done && float64(s.bytes) > earned:
		p.Best = nil
	default:
		s.sent, s.bytes = p.Best, s.bytes+len(text)
	}
	return p, true
}

func (u *Meter) addShrink(p repro.ShrinkProgress, size int) error {
	u.shrinkEvents++
	u.shrinkBytes += size
	if u.shrinkEvents > maxShrinkEvents || u.shrinkBytes > maxShrinkBytes || len(p.Reason) > maxSentenceBytes {
		return errors.New("the search's progress is reported too often or at too great a length")
	}
	return nil
}

// MaxShrinkTime is the longest search within the limits. The rest of a run's time is for the original's attempts,
// and for confirming the winner.
func MaxShrinkTime(l repro.Limits) time.Duration { return l.RunTime / 4 * 3 }
