package repro

import (
	"strings"
	"testing"
)

func TestAConclusionClaimsNoMoreThanTheAttemptsShow(t *testing.T) {
	finding := func(name string, shown, attempts int) Finding {
		all := make([]Attempt, attempts)
		for i := range all {
			if all[i].Outcome = Clean; i < shown {
				all[i].Outcome = Symptomatic
			}
		}
		return Finding{Suspect: name, Case: "bug", Tally: tally(all)}
	}
	for shown, want := range map[int]string{
		0:  "nothing can be said of the suspects.",
		1:  "may have stayed away by chance.",
		10: "vanished with A=1 (0 of 50 attempts). Unchanged, bug showed it in 10 of 50.",
	} {
		if got := conclusion([]Finding{finding("unchanged", shown, 50), finding("A=1", 0, 50)}, false, false); !strings.HasSuffix(got, want) {
			t.Errorf("with a baseline of %d in 50: %s", shown, got)
		}
	}
	for shown, want := range map[int]string{
		32: "The symptom was much more frequent with A=1 (32 of 50 attempts)",
		9:  "No suspect made the symptom vanish, and nothing else gave a lead.",
	} {
		findings := []Finding{finding("unchanged", 3, 50), finding("A=1", shown, 50)}
		if got := conclusion(findings, false, false); !strings.HasPrefix(got, want) {
			t.Errorf("with %d in 50 beside 3: %s", shown, got)
		}
	}
}
