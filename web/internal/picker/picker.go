// Package picker offers what a run did as choices of a symptom, and writes the chosen ones into its manifest.
package picker

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
	"gpurepro/web/internal/source"
)

// maxSteps bounds the attempts whose lines are offered.
const maxSteps = 4

// An Offer is what the picker's forms show.
type Offer struct {
	Endings    []Choice
	Lines      []Line
	Peaks      []Peak
	CleanExits []Choice
	Others     []string // the cases that a figure can be compared with

	Ran       bool // some bug case got past its build
	NeverEnds bool // every attempt of the bug cases was still running at the timeout
	Typo      bool // the code did not build or parse, which is seldom the bug that is meant
	// LooksHealthy says that nothing looked like a failure. No symptom is then picked from the start, since any
	// would be reproduced by a program that has no bug.
	LooksHealthy bool

	// Form holds the values that the forms start with. They make a valid symptom, unless the run LooksHealthy.
	Form url.Values
}

// A Choice is a value of a form's field, and the words for it.
type Choice struct{ Value, Label string }

// Applies reports whether a run finished with no symptom declared, and so has one to pick.
func Applies(r *repro.Repro, verdict repro.Verdict) bool {
	declares := func(c repro.Case) bool { return c.Role == repro.Bug && len(c.Symptoms) > 0 }
	return verdict == repro.Inconclusive && !slices.ContainsFunc(r.Cases, declares)
}

// Pickable reports whether a step's lines can be a symptom: it is a failed build, or an attempt of a bug case.
func Pickable(r *repro.Repro, step *repro.Step) bool {
	if step == nil || step.End == nil || step.End.Stopped != "" || step.Install || !step.Counts() {
		return false
	}
	if step.Build {
		return !step.End.Succeeded()
	}
	c, _ := r.Case(step.Case)
	return c.Role == repro.Bug
}

// New makes the offer for a finished run. If only names a line, as in "3:17", it offers that one alone.
func New(r *repro.Record, only string) (Offer, error) {
	steps := bugSteps(r)
	o := Offer{Endings: endings(steps), Peaks: peaks(r, steps), CleanExits: cleanExits(r), Form: url.Values{}}
	for _, step := range steps {
		o.Ran = o.Ran || !step.Build
	}
	o.NeverEnds = o.Ran && !slices.ContainsFunc(steps, func(s *repro.Step) bool { return !s.Build && !s.End.Hung })
	fault, faulty := source.FirstFault(r)
	o.Typo = !o.Ran || faulty && !r.Step(fault.Place.Step).Build
	if only == "" {
		o.Lines = likelyLines(distinct(steps))
	} else {
		line, err := findLine(r, only)
		if err != nil {
			return o, err
		}
		o.Lines = []Line{line}
		for _, c := range r.Repro.Cases {
			if c.Name != line.step.Case && c.Run != "" {
				o.Others = append(o.Others, c.Name)
			}
		}
	}
	o.setDefaults(r, only != "")
	return o, nil
}

// Empty reports whether the run did nothing that could be a symptom.
func (o Offer) Empty() bool { return len(o.Endings)+len(o.Lines) == 0 }

// bugSteps lists the steps that decided the attempts of the bug cases.
func bugSteps(r *repro.Record) (steps []*repro.Step) {
	for _, attempt := range r.Trials {
		c, _ := r.Repro.Case(attempt.Case)
		step := r.Step(max(attempt.Run, attempt.Build))
		if c.Role == repro.Bug && Pickable(r.Repro, step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// distinct takes one step for each way in which a case ended, since a bug may be intermittent.
func distinct(steps []*repro.Step) (kept []*repro.Step) {
	seen := map[string]bool{}
	for _, step := range steps {
		way := step.Case + "\n" + step.Ending()
		if last := step.End.LastLine; last != nil {
			// "errors: 0" and "errors: 7" have one shape, but only the second is a failure.
			way += "\n" + shapeOf([]byte(last.Text)) + strconv.FormatBool(looksLikeError([]byte(last.Text)))
		}
		if !seen[way] && len(kept) < maxSteps {
			kept = append(kept, step)
		}
		seen[way] = true
	}
	return kept
}

func (o *Offer) setDefaults(r *repro.Record, lineAsked bool) {
	var failures []string
	for _, ending := range o.Endings {
		if ending.Value != anyCrash && ending.Value != exitZero {
			failures = append(failures, ending.Value)
		}
	}
	// A line narrows an exit status, which many failures share. It would leave out other ways of ending.
	wantsLine := len(failures) == 0 || len(failures) == 1 && strings.HasPrefix(failures[0], "exit:")
	switch telling, found := tellingLine(o.Lines, o.Ran, failures); {
	case lineAsked:
		o.Form.Set("line", o.Lines[0].ID)
		failures = nil
	case found && wantsLine:
		o.Form.Set("line", telling.ID)
	case len(failures) == 0 && o.Ran:
		o.LooksHealthy = true
	case len(failures) == 0 && len(o.Lines) > 0: // A build failed, with no line that looks like an error.
		o.Form.Set("line", o.Lines[len(o.Lines)-1].ID)
	}
	o.Form["ending"] = failures
	o.Form["loose"] = looseByDefault(r, o.Lines)
	o.Form.Set("tolerance", "1e-5")
	o.Form.Set("compare", "above")
	if o.NeverEnds {
		o.Form.Set("stop_after", strconv.FormatFloat(stopAfter(r).Seconds(), 'f', -1, 64)+"s")
	}
	for _, peak := range o.Peaks {
		o.Form.Set(peak.BoundField(), peak.bound())
	}
	if len(o.Peaks) > 0 {
		o.Form.Set("peak", string(o.Peaks[0].Kind))
	}
}
