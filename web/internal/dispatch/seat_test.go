package dispatch

import (
	"strings"
	"testing"
	"time"

	"gpurepro/repro/wire"
	"gpurepro/store"
)

func TestAnOldDeclineStandsUntilTheMachineCanBeAskedAgain(t *testing.T) {
	old := decline{Answer: wire.Answer{Decline: "lacks a library"}, at: time.Now().Add(-2 * declineMemory)}
	s := &seat{link: &link{
		d: &Dispatcher{}, hello: wire.Hello{Accept: wire.AcceptApproved}, declines: map[declineKey]decline{{}: old},
	}}
	for unavailable, want := range map[string]obstacle{"is busy": {reason: "lacks a library"}, "": {}} {
		s.Unavailable = unavailable
		if got := s.obstacleTo(&store.Entry{}); got != want {
			t.Errorf("with %q, the obstacle is %+v", unavailable, got)
		}
	}
}

func TestAMessageOfEmptyValuesIsRefusedBeforeItIsDecoded(t *testing.T) {
	for text, honest := range map[string]bool{
		`{"status": {"seats": [{}` + strings.Repeat(",{}", 1000) + `]}}`:         false,
		`{"batch": {"events": [0` + strings.Repeat(",0", 2*maxCommas) + `]}}`:    false,
		`{"abandon": {"reason": "\\\"` + strings.Repeat("{,", maxCommas) + `"}}`: true,
	} {
		if _, err := decode([]byte(text)); (err == nil) != honest {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}
