package repro

import (
	"fmt"
	"time"

	"gpurepro/internal/suspects"
)

// A Record is a run's events, put together. Set Repro and Values, then add the events in order.
type Record struct {
	Repro  *Repro
	Values Values

	Start  *Start
	Steps  []*Step
	Trials []AttemptSteps // the steps of each attempt
	Notes  []string
	Shrink *ShrinkProgress // the latest, with the latest Best
	Finish *Finish
	Time   time.Duration // of the latest event
}

// A Step is one command's execution.
type Step struct {
	Begin
	Number       int
	Began, Ended time.Duration
	End          *End // nil while it runs, or when the run broke off

	Snapshots []Snapshot
	Spans     []Span
	output    []timedOutput
	artifacts map[string][]byte
}

// Step finds a step by its number, or returns nil.
func (r *Record) Step(number int) *Step {
	if number < 1 || number > len(r.Steps) {
		return nil
	}
	return r.Steps[number-1]
}

// Title names the step for a reader.
func (s *Step) Title() string {
	title := s.Case
	if s.Suspect != "" {
		title += " · " + s.Suspect
	}
	switch {
	case s.Install:
		return title + " · install"
	case s.Inspected && s.Build:
		return title + " · build for inspection"
	case s.Inspected:
		return title + " · for its stacks"
	case s.Build:
		return title + " · build"
	case s.Suspect != "" && suspects.Named(s.Suspect).Gathers:
		return title
	case s.WarmUp:
		return title + " · warm-up"
	case s.Traced:
		return title + " · traced"
	default:
		return fmt.Sprintf("%s · attempt %d", title, s.Attempt)
	}
}

// Add takes the next event, or refuses one that makes no sense here. Events of output, snapshots
// and spans may be left out by a reader that has no use for them.
func (r *Record) Add(e Event) error {
	if err := r.Skim(e); err != nil {
		return err
	}
	if step := r.Step(e.Step); step != nil {
		step.Snapshots = append(step.Snapshots, e.Snapshots...)
		step.Spans = append(step.Spans, e.Spans...)
		if e.Artifact != nil {
			step.addPart(*e.Artifact)
		}
		if e.Output != nil {
			step.output = append(step.output, timedOutput{Output: *e.Output, time: e.Time})
		}
	}
	return nil
}

// Skim is Add without keeping output, snapshots or spans, which a verdict does not need.
func (r *Record) Skim(e Event) error {
	if err := r.check(e); err != nil {
		return fmt.Errorf("event %d: %w", e.Seq, err)
	}
	r.Time = max(r.Time, e.Time)
	switch {
	case e.Start != nil:
		r.Start = e.Start
	case e.Begin != nil:
		r.Steps = append(r.Steps, &Step{Begin: *e.Begin, Number: e.Step, Began: e.Time})
	case e.End != nil:
		step := r.Step(e.Step)
		step.End, step.Ended = e.End, e.Time
	case e.Attempt != nil:
		r.Trials = append(r.Trials, *e.Attempt)
	case e.Note != "":
		r.Notes = append(r.Notes, e.Note)
	case e.Shrink != nil:
		r.keepShrink(*e.Shrink)
	case e.Finish != nil:
		r.Finish = e.Finish
	}
	return nil
}

func (r *Record) attemptsFor(p Purpose) []AttemptSteps {
	var attempts []AttemptSteps
	for _, t := range r.Trials {
		if t.Purpose == p {
			attempts = append(attempts, t)
		}
	}
	return attempts
}
