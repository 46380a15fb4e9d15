// Package signature describes how a bug shows, so that a smaller program's bug can be told from another one.
package signature

import (
	"cmp"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/reduce"
)

// A Signature has what the attempts of one case that showed its symptom have in common.
type Signature struct {
	of     repro.Case
	values repro.Values
	// placed says that a stack identifies the bug, so that the last lines before it need not.
	placed, onDevice bool

	samples    []sample
	printed    []string // the deciding lines of the first sample, as they were
	tracebacks [][]Site
	ownCheck   bool // an assertion or a raise ended it, which is a wrong result however much it looks like a crash
}

// New returns a signature that has learned nothing yet. The place may be nil.
func New(of repro.Case, values repro.Values, place *Place) Signature {
	return Signature{of: of, values: values, placed: place != nil, onDevice: place != nil && place.onDevice}
}

// Learn takes an attempt that showed the symptom. The step may lack its output.
func (s *Signature) Learn(attempt repro.Attempt, step *repro.Step, c reduce.Candidate) {
	lines := s.decidingLines(step.End)
	if len(s.samples) == 0 {
		s.printed = lines
	}
	s.samples = append(s.samples, newSample(attempt.Ending, lines, c, ""))
	s.ownCheck = s.ownCheck || !s.onDevice && failedOwnCheck(step, c)
	if sites := traceback(step, c); len(sites) > 0 {
		s.tracebacks = append(s.tracebacks, sites)
	}
}

// Matches reports whether a candidate's attempt showed the symptom in the same way.
func (s *Signature) Matches(attempt repro.Attempt, step *repro.Step, c reduce.Candidate) bool {
	if attempt.Outcome != repro.Symptomatic {
		return false
	}
	// A kernel's error is raised by whichever call comes next.
	if want := s.steadyTraceback(); want != nil && !s.onDevice && !slices.Equal(want, traceback(step, c)) {
		return false
	}
	return slices.ContainsFunc(append(c.Files.Names(), ""), func(defaultFile string) bool {
		return s.allows(newSample(attempt.Ending, s.decidingLines(step.End), c, defaultFile), c.Values)
	})
}

// decidingLines are those that the symptom matches. One that declares only an ending has the last words.
func (s *Signature) decidingLines(end *repro.End) (lines []string) {
	for _, symptom := range s.of.Conditions() {
		pattern := cmp.Or(symptom.Output, symptom.BuildError)
		if symptom.Differs != nil && pattern == "" {
			pattern = symptom.Differs.Pattern
		}
		if match, found := end.Matches[pattern]; found {
			lines = append(lines, match.Text)
		}
	}
	switch silent := end.Hung || end.Signal != "" && end.Signal != "SIGABRT"; {
	case len(lines) > 0 || s.IsMeasured() || s.placed && silent:
		return lines
	case len(end.LastErrors) > 0:
		return []string{end.LastErrors[len(end.LastErrors)-1].Text}
	case end.LastLine != nil && !s.placed:
		return []string{end.LastLine.Text}
	}
	return nil
}

// allows lets all figures change in a line whose result varied, such as the one that was expected. No single value of
// theirs is the bug, and the controls show that the check can still pass.
func (s *Signature) allows(got sample, values repro.Values) bool {
	alike := s.shapedLike(got)
	if len(alike) == 0 {
		return false
	}
	anyFigure := resultVaries(alike)
	for i, is := range got.words {
		was := alike[0].words[i]
		mayDiffer := distinct(alike, i) > 1 || anyFigure && figure.MatchString(was) && figure.MatchString(is)
		if is != was && !mayDiffer && !isLowered(was, is, s.values, values) {
			return false
		}
	}
	return true
}

func isLowered(was, is string, before, after repro.Values) bool {
	for name, value := range after {
		if was == before[name] && is == value {
			return true
		}
	}
	return false
}

func (s *Signature) shapedLike(other sample) []sample {
	return slices.DeleteFunc(slices.Clone(s.samples), func(own sample) bool { return own.shape != other.shape })
}

// Varies reports whether the deciding lines differed between attempts.
func (s *Signature) Varies() bool {
	return slices.ContainsFunc(s.samples, func(other sample) bool {
		return other.shape != s.samples[0].shape || !slices.Equal(other.words, s.samples[0].words)
	})
}

// VariesLike also asks that each word varies which was never the same twice in the original. So a time that is printed
// beside a sum does not stand in for the sum.
func (s *Signature) VariesLike(original Signature) bool {
	if !s.Varies() {
		return false
	}
	own, others := s.shapedLike(s.samples[0]), original.shapedLike(s.samples[0])
	for i := range s.samples[0].words {
		if len(own) > 1 && len(others) > 1 && distinct(others, i) == len(others) && distinct(own, i) == 1 {
			return false
		}
	}
	return true
}

// IsPrinted reports whether nothing but the program's own check says that the bug is there.
func (s *Signature) IsPrinted() bool {
	return !s.IsMeasured() && (s.ownCheck || !s.placed && len(s.tracebacks) == 0 && !s.NeedsPlace())
}

// NeedsPlace reports whether the bug is a crash or a hang, which only a stack tells from another.
func (s *Signature) NeedsPlace() bool {
	crashed := func(seen sample) bool { return repro.IsCrash(seen.ending) }
	return !s.ownCheck && (s.Hangs() || slices.ContainsFunc(s.samples, crashed))
}

// IsMeasured reports whether the symptom has a bound on a figure, which noise can pass.
func (s *Signature) IsMeasured() bool {
	return slices.ContainsFunc(s.of.Conditions(), func(s repro.Symptom) bool {
		return len(s.Metrics) > 0 || s.Memory != nil
	})
}

// Hangs reports whether some attempt ran until the timeout.
func (s *Signature) Hangs() bool {
	return slices.ContainsFunc(s.samples, func(seen sample) bool { return seen.ending == hungEnding })
}

// steadyTraceback is nil unless all attempts that had one had the same.
func (s *Signature) steadyTraceback() []Site {
	if all := slices.CompactFunc(slices.Clone(s.tracebacks), slices.Equal); len(all) == 1 {
		return all[0]
	}
	return nil
}

// Pin tells a reducer which statements no candidate can do without. The place may be nil.
func (s *Signature) Pin(program *reduce.Program, place *Place) {
	var sites []Site
	if !s.onDevice {
		sites = s.steadyTraceback()
	}
	if place != nil {
		sites = slices.Concat(sites, place.sites)
	}
	for _, site := range sites {
		program.PinLine(site.File, site.Line)
	}
	if len(s.tracebacks) == 0 {
		for _, line := range s.printed {
			program.PinSourceOf(line)
		}
	}
}
