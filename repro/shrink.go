package repro

import (
	"errors"
	"fmt"
	"time"
)

// DefaultShrinkTime is how long a search lasts at the most, unless someone asks for another time.
const DefaultShrinkTime = 10 * time.Minute

// maxCandidates keeps a count of candidates believable.
const maxCandidates = 1_000_000_000

// ShrinkProgress is how far the search of a ShrinkRun has come. Its events follow all attempts of the verdict,
// between steps. The candidates' own steps are never events.
type ShrinkProgress struct {
	// StartLines and Lines are Files.Lines of the original and of the best candidate. A Record counts them itself.
	StartLines int `json:"start_lines"`
	Lines      int `json:"lines"`
	Tried      int `json:"tried"` // candidates so far
	// Best is the best candidate so far. An event that leaves it out keeps that of the last one.
	Best *Cut `json:"best,omitempty"`

	// Done marks the last event. A search that was cancelled or lost may have none.
	Done bool `json:"done,omitempty"`
	// Reason is a sentence on why the search ended, or never began.
	Reason string `json:"reason,omitempty"`
	// Confirmed says that a full run of the best candidate showed the same bug.
	Confirmed bool `json:"confirmed,omitempty"`
}

// A ShrinkResult is what a search has found so far, without the files.
type ShrinkResult struct {
	StartLines int `json:"start_lines"`
	Lines      int `json:"lines"`
	StartFiles int `json:"start_files"`
	Files      int `json:"files"`
	Tried      int `json:"tried"`
	// Smaller says that some candidate had the same bug.
	Smaller bool `json:"smaller"`
	// Lowered has the new values of the parameters that were lowered.
	Lowered   Values `json:"lowered,omitempty"`
	Done      bool   `json:"done"`
	Reason    string `json:"reason,omitempty"`
	Confirmed bool   `json:"confirmed"`
	// Report is the id of the smaller report, which a server makes as the run ends.
	Report string `json:"report,omitempty"`
}

// Smallest gives the files, the manifest included, and the values of the best candidate so far, if there is one.
func (r *Record) Smallest() (_ Files, _ Values, found bool) {
	if r.Shrink == nil || r.Shrink.Best == nil {
		return nil, nil, false
	}
	files, values := r.Shrink.Best.Apply(r.Repro.Files, r.Values)
	return files, values, true
}

func (r *Record) checkShrink(p ShrinkProgress) error {
	var last ShrinkProgress
	if r.Shrink != nil {
		last = *r.Shrink
	} else if err := r.checkFinish(Finish{State: Finished}); err != nil {
		return fmt.Errorf("the search began before the verdict was settled: %w", err)
	}
	switch {
	case last.Done:
		return errors.New("the search has ended")
	case p.Tried < last.Tried || p.Tried > maxCandidates:
		return errors.New("the count of candidates makes no sense")
	case p.Confirmed && (!p.Done || p.Best == nil && last.Best == nil):
		return errors.New("only the winner of a search can be confirmed")
	case p.Best == nil:
		return nil
	case last.Best == nil && !r.showedBug():
		return errors.New("the original did not show the bug, so no candidate can have the same")
	}
	return p.Best.Check(r.Repro, r.Values)
}

func (r *Record) showedBug() bool {
	verdict, _ := r.verdict(convertAll(r.Repro.Cases, r.caseResult))
	return verdict.ShowedBug()
}

func (r *Record) keepShrink(p ShrinkProgress) {
	last := r.Shrink
	if last == nil {
		lines := r.Repro.Files.Lines()
		last = &ShrinkProgress{StartLines: lines, Lines: lines}
	}
	p.StartLines, p.Lines = last.StartLines, last.Lines
	if p.Best == nil {
		p.Best = last.Best
	} else {
		files, _ := p.Best.Apply(r.Repro.Files, r.Values)
		p.Lines = files.Lines()
	}
	r.Shrink = &p
}

func (r *Record) shrinkResult() *ShrinkResult {
	p := r.Shrink
	if p == nil {
		return nil
	}
	sources := len(r.Repro.Files) - 1
	result := &ShrinkResult{
		StartLines: p.StartLines, Lines: p.Lines, StartFiles: sources, Files: sources, Tried: p.Tried,
		Done: p.Done, Reason: p.Reason, Confirmed: p.Confirmed,
	}
	if p.Best != nil {
		result.Smaller, result.Lowered = true, p.Best.Lowered
		result.Files -= len(p.Best.Deleted)
	}
	return result
}
