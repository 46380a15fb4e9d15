package repro

import (
	"cmp"
	"slices"

	"gpurepro/internal/errorcodes"
)

// A judge gives outcomes to the attempts made for one purpose. It compares like with like: the
// cases that a symptom refers to are taken traced, or under a suspect, when the attempt was.
type judge struct {
	record  *Record
	purpose Purpose
	medians map[any]float64 // by Metric or Memory
}

// A reading is what one symptom, or one of its conditions, finds in an attempt.
type reading struct {
	holds      bool
	unmeasured bool // a figure that it asks for is missing, so the attempt cannot be clean
	clues      []Clue
}

func (r *Record) judgeFor(p Purpose) judge {
	return judge{record: r, purpose: p, medians: map[any]float64{}}
}

func (r *Record) judge(p Purpose) Tally {
	j := r.judgeFor(p)
	c, _ := r.Repro.Case(p.Case)
	attempts := []Attempt{}
	for _, steps := range r.attemptsFor(p) {
		attempts = append(attempts, j.attempt(c, steps))
	}
	return tally(attempts)
}

func (j judge) attempt(c Case, steps AttemptSteps) Attempt {
	step := j.record.Step(steps.Run)
	if step == nil {
		step = j.record.Step(steps.Build)
	}
	if step.End.Stopped != "" {
		return step.decides(Failed, []Clue{ending(step)})
	}
	found := j.readAny(c.Symptoms, step)
	switch {
	case found.holds:
		return step.decides(Symptomatic, found.clues)
	case !c.endsCleanly(step) && step.End.Complaint != nil:
		return step.decides(Failed, []Clue{step.End.Complaint.clue(""), ending(step)})
	case !c.endsCleanly(step):
		return step.decides(Failed, slices.Concat(lastWords(step), []Clue{ending(step)}, statusHint(c, step)))
	case found.unmeasured:
		return step.decides(Failed, found.clues)
	case len(found.clues) == 0:
		return step.decides(Clean, append(lastLine(step), ending(step)))
	}
	return step.decides(Clean, found.clues)
}

// read finds whether all of a symptom's conditions hold.
func (j judge) read(s Symptom, step *Step) reading {
	end := step.End
	if step.Build && s.needsRun() || !step.Build && s.BuildError != "" {
		return reading{unmeasured: s.hasFigures()}
	}
	var parts []reading
	for _, m := range s.Metrics {
		parts = append(parts, j.readMetric(m, end))
	}
	if s.Differs != nil {
		parts = append(parts, j.readDifference(*s.Differs, end))
	}
	if s.Memory != nil {
		parts = append(parts, j.readMemory(*s.Memory, end))
	}
	if len(s.Any) > 0 {
		parts = append(parts, j.readAny(s.Any, step))
	}
	pattern := cmp.Or(s.Output, s.BuildError)
	match, matched := end.Matches[pattern]
	all := reading{holds: (pattern == "" || matched) && s.fitsEnding(*end) && (s.BuildError == "" || !end.Succeeded())}
	for _, part := range parts {
		all.holds = all.holds && part.holds
		all.unmeasured = all.unmeasured || part.unmeasured
		all.clues = append(all.clues, part.clues...)
	}
	if all.holds && pattern != "" {
		all.clues = slices.Insert(all.clues, 0, match.clue(""))
	}
	if all.holds && s.declaresEnding() {
		if len(all.clues) == 0 && !s.Hang {
			all.clues = lastWords(step)
		}
		all.clues = append(all.clues, ending(step))
	}
	return all
}

// readAny gives the first symptom that holds, or else what all of them found.
func (j judge) readAny(symptoms []Symptom, step *Step) (none reading) {
	for _, s := range symptoms {
		found := j.read(s, step)
		if found.holds {
			return found
		}
		none.unmeasured = none.unmeasured || found.unmeasured
		none.clues = append(none.clues, found.clues...)
	}
	return none
}

func (s *Step) decides(outcome Outcome, clues []Clue) Attempt {
	for i, clue := range clues {
		if clue.Remark == "" && outcome != Clean {
			clues[i].Remark = errorcodes.Explain(clue.Text)
		}
	}
	return Attempt{Outcome: outcome, Step: s.Number, Ending: s.shortEnding(), Clues: clues}
}

func (m Match) clue(remark string) Clue { return Clue{Line: m.Line, Text: m.Text, Remark: remark} }

func lastLine(step *Step) []Clue {
	if step.End.LastLine == nil {
		return nil
	}
	return []Clue{step.End.LastLine.clue("")}
}

// lastWords are the last lines on stderr, and the very last line if that was on stdout.
func lastWords(step *Step) []Clue {
	var clues []Clue
	for _, line := range step.End.LastErrors {
		if last := step.End.LastLine; len(clues) < MaxLastErrors && (last == nil || line.Line != last.Line) {
			clues = append(clues, line.clue(""))
		}
	}
	return append(clues, lastLine(step)...)
}

func ending(step *Step) Clue {
	if step.Build {
		return Clue{Remark: "the build " + step.Ending()}
	}
	return Clue{Remark: step.Ending()}
}
