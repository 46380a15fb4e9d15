// Package fork decides what a fork of a report means for that report's bug, and which runs it takes to know.
// It keeps no state: the answer follows from the change and the runs.
package fork

import (
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

// An Outcome is what a fork came to.
type Outcome string

// The outcomes.
const (
	Fix       Outcome = "fix"       // only the code changed, and the bug is gone
	NotAFix   Outcome = "not-a-fix" // the bug is still there, or something else broke
	Gone      Outcome = "gone"      // the packages changed, and the bug is gone
	Variant   Outcome = "variant"   // it is not held to the original's rules
	Unchanged Outcome = "unchanged" // it is the original itself
	Untested  Outcome = "untested"  // its runs prove nothing
	Testing   Outcome = "testing"   // a run that will tell has not ended
)

// A Result is all that pages, posts and the API say of a fork. It is stored as JSON.
type Result struct {
	Outcome  Outcome  `json:"outcome"`
	Headline string   `json:"headline"` // such as "This change fixes it"
	Reason   string   `json:"reason"`
	Warnings []string `json:"warnings,omitempty"` // they belong wherever the headline is shown

	With []repro.Software `json:"with,omitempty"` // what the bug is gone with
	// Run and OriginalRun are the runs that the reason speaks of, where there are such.
	Run         string `json:"run,omitempty"`
	OriginalRun string `json:"original_run,omitempty"`
}

// Removes reports whether the fork was proved to be free of the bug.
func (o Outcome) Removes() bool { return o == Fix || o == Gone }

// IsAttempt reports whether the fork is held to the original's rules. Its outcome then matters more than
// its verdict.
func (o Outcome) IsAttempt() bool { return o != Variant && o != Unchanged }

// Label is the headline in as few words as a badge has room for.
func (r Result) Label() string {
	labels := map[Outcome]string{
		Fix: "Fixes it", NotAFix: "Does not fix it", Variant: "Variant", Unchanged: "Same repro",
		Untested: "Could not be tested", Testing: "Being tested",
	}
	if r.Outcome == Gone {
		return r.Headline
	}
	return labels[r.Outcome]
}

func (r Result) headline() string {
	switch r.Outcome {
	case Fix:
		return "This change fixes it"
	case NotAFix:
		return "This change does not fix it"
	case Gone:
		return "Gone with " + listSoftware(r.With)
	case Variant:
		return "This is a variant"
	case Unchanged:
		return "This is the same repro"
	case Untested:
		return "This change could not be tested"
	}
	return "This change is being tested"
}

func listSoftware(all []repro.Software) string {
	const most = 3
	var names []string
	for _, s := range all[:min(len(all), most)] {
		names = append(names, s.String())
	}
	if len(all) == 0 {
		return "other packages"
	} else if len(all) > most {
		return strings.Join(names, ", ") + " and others"
	}
	return words.List(names)
}
