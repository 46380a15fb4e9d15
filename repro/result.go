package repro

import "slices"

// State is how far a run has come.
type State string

// The states of a run. Only Finished has a verdict.
const (
	AwaitingApproval State = "awaiting-approval"
	Queued           State = "queued"
	Running          State = "running"
	Finished         State = "finished"
	Cancelled        State = "cancelled" // also rejected or expired
	Lost             State = "lost"      // its agent vanished
	Errored          State = "error"     // our fault, the machine's, or the run's time limit
)

// Ended reports whether a run in this state can never change again.
func (s State) Ended() bool { return slices.Contains([]State{Finished, Cancelled, Lost, Errored}, s) }

// Verdict is what a finished run says about the bug.
type Verdict string

// The verdicts.
const (
	Reproduced    Verdict = "reproduced"
	Intermittent  Verdict = "intermittent"
	NotReproduced Verdict = "not-reproduced"
	Inconclusive  Verdict = "inconclusive"
	Unsupported   Verdict = "unsupported"
)

// ShowedBug reports whether some bug case showed the symptom beside clean controls.
func (v Verdict) ShowedBug() bool { return v == Reproduced || v == Intermittent }

// Outcome is what one attempt showed.
type Outcome string

// The outcomes.
const (
	Symptomatic Outcome = "symptom"
	Clean       Outcome = "clean"
	Failed      Outcome = "failed"
)

// A Result is the run object of the JSON API and of `gpurepro run --json`.
type Result struct {
	ID      string  `json:"id"`
	State   State   `json:"state"`
	Reason  string  `json:"reason"` // a sentence on the state or, once finished, on the verdict
	Verdict Verdict `json:"verdict"`
	// Warnings say why the verdict may mislead. They belong wherever it is shown.
	Warnings []string `json:"warnings,omitempty"`

	Machine   *Machine        `json:"machine"`
	Prebuilt  bool            `json:"prebuilt,omitempty"`
	Cases     []CaseResult    `json:"cases"`
	Stacks    []Stack         `json:"stacks,omitempty"`
	Code      []GeneratedCode `json:"generated_code,omitempty"`
	Diagnosis []Finding       `json:"diagnosis,omitempty"`
	// Conclusion sums up a finished diagnosis in a sentence or two.
	Conclusion string      `json:"conclusion,omitempty"`
	Gathered   []Gathering `json:"gathered,omitempty"`
	Notes      []string    `json:"notes,omitempty"`

	Shrink *ShrinkResult `json:"shrink,omitempty"`
}

// A CaseResult is one case's attempts so far.
type CaseResult struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	Tally
	Ratios []Ratio `json:"ratios,omitempty"` // one for each of its symptom's relative figures
	// Software is what the case ran on. The first Declared of them were known without sampling.
	Software []Software `json:"software,omitempty"`
	Declared int        `json:"declared,omitempty"`
	// Devices has the device that came first for its commands, for each API that the repro needs.
	Devices []Device `json:"devices,omitempty"`
	// Works is set on a workaround that was clean in a run that showed the bug.
	Works bool `json:"works,omitempty"`
	// Traced is the extra attempt that made the timeline. It never counts towards the verdict.
	Traced        *Attempt `json:"traced,omitempty"`
	TracedDiffers bool     `json:"traced_differs,omitempty"` // no untraced attempt had its outcome
}

// A Tally sums up attempts.
type Tally struct {
	// Outcome is Symptomatic if any attempt was, Clean if all were, and otherwise Failed.
	// It is empty until there is an attempt.
	Outcome  Outcome   `json:"outcome"`
	Shown    int       `json:"shown"` // how many attempts showed the symptom
	Attempts []Attempt `json:"attempts"`
}

// An Attempt is one judged execution of a case.
type Attempt struct {
	Outcome Outcome `json:"outcome"`
	Step    int     `json:"step"`             // the step that decided it
	Ending  string  `json:"ending,omitempty"` // such as "exit 0", "SIGSEGV" or "timeout"
	Clues   []Clue  `json:"clues,omitempty"`  // what decided it
}

// A Clue is a line of output, a remark of ours, or a line with a remark on it.
type Clue struct {
	Line   int    `json:"line,omitempty"` // in the attempt's step
	Text   string `json:"text,omitempty"`
	Remark string `json:"remark,omitempty"`
}

// Deciding returns the first attempt that has the tally's outcome.
func (t Tally) Deciding() (Attempt, bool) {
	i := slices.IndexFunc(t.Attempts, func(a Attempt) bool { return a.Outcome == t.Outcome })
	if i < 0 {
		return Attempt{}, false
	}
	return t.Attempts[i], true
}

func tally(attempts []Attempt) Tally {
	t := Tally{Attempts: attempts}
	failed := false
	for _, a := range attempts {
		if a.Outcome == Symptomatic {
			t.Shown++
		}
		failed = failed || a.Outcome == Failed
	}
	switch {
	case t.Shown > 0:
		t.Outcome = Symptomatic
	case failed:
		t.Outcome = Failed
	case len(attempts) > 0:
		t.Outcome = Clean
	}
	return t
}
