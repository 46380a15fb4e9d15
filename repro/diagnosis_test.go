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

func TestASanitizerThatOnlySawTheCrashIsALeadOnlyWithNoStack(t *testing.T) {
	gathered := func(suspect, message string) Gathering {
		return Gathering{Suspect: suspect, Found: bareFinding(message, "main.c:5"), At: "main.c:5"}
	}
	result := Result{
		Diagnosis: []Finding{{Case: "bug", Tally: tally([]Attempt{{Outcome: Symptomatic}})}},
		Gathered: []Gathering{
			gathered("address", "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x0008 (pc 0x55 bp 0x7f sp 0x7f T0)"),
			gathered("undefined", "main.c:5:3: runtime error: store to null pointer of type 'int'"),
		},
	}
	want := "address found “AddressSanitizer: SEGV” at main.c:5. "
	if got := new(Record).conclude(result); !strings.HasPrefix(got, want) {
		t.Errorf("with no stack: %s", got)
	}
	result.Stacks = []Stack{{Case: "bug", Fault: "SIGSEGV", Frames: []Frame{{Function: "main"}}}}
	want = "SIGSEGV in main. undefined found “store to null pointer of type 'int'” at main.c:5. "
	if got := new(Record).conclude(result); !strings.HasPrefix(got, want) {
		t.Errorf("with a stack: %s", got)
	}
}

func TestAToolThatCouldNotCheckTheProgramIsNoLead(t *testing.T) {
	message := "========= Warning: CUDA Dynamic Parallelism is not supported by the selected tool"
	if placed, unplaced := toolLeads([]Gathering{{Found: bareFinding(message, "")}}); placed+unplaced != "" {
		t.Error(placed, unplaced)
	}
}

func TestAHangIsPlacedAtTheCallThatWaitsAndACrashAtItsFault(t *testing.T) {
	frames := []Frame{{Function: "futex_wait"}, {Function: "pthread_join"}, {Function: "main", Own: true}}
	for fault, want := range map[string]string{
		"": "It hangs in pthread_join, called from main.", "SIGSEGV": "SIGSEGV in futex_wait, called from main.",
	} {
		if got := (Stack{Fault: fault, Frames: frames}).Sentence(); got != want {
			t.Error(got)
		}
	}
}
