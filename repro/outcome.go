package repro

import "slices"

// A judge gives outcomes to the attempts made for one purpose. It compares like with like: the
// cases that a symptom refers to are taken traced, or under a suspect, when the attempt was.
type judge struct {
	record  *Record
	purpose Purpose
	medians map[Metric]float64
}

// A reading is what one symptom, or one of its conditions, finds in an attempt.
type reading struct {
	holds      bool
	unmeasured bool // a figure that it asks for is missing, so the attempt cannot be clean
	clues      []Clue
}

func (r *Record) judge(p Purpose) Tally {
	j := judge{record: r, purpose: p, medians: map[Metric]float64{}}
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
	var clues []Clue
	unmeasured := false
	for _, symptom := range c.Symptoms {
		found := j.read(symptom, step)
		if found.holds {
			return step.decides(Symptomatic, found.clues)
		}
		unmeasured = unmeasured || found.unmeasured
		clues = append(clues, found.clues...)
	}
	switch {
	case !step.End.Succeeded() && step.End.Complaint != nil:
		return step.decides(Failed, []Clue{step.End.Complaint.clue(""), ending(step)})
	case !step.End.Succeeded():
		return step.decides(Failed, slices.Concat(lastLine(step), []Clue{ending(step)}, statusHint(c, step)))
	case unmeasured:
		return step.decides(Failed, clues)
	case len(clues) == 0:
		clues = append(lastLine(step), ending(step))
	}
	return step.decides(Clean, clues)
}

func (j judge) read(s Symptom, step *Step) reading {
	end := step.End
	if step.Build || s.BuildError != "" {
		match, matched := end.Matches[s.BuildError]
		if step.Build && s.BuildError != "" && matched && !end.Succeeded() {
			return reading{holds: true, clues: []Clue{match.clue("")}}
		}
		return reading{unmeasured: len(s.Metrics) > 0 || s.Differs != nil}
	}

	var figures []reading
	for _, m := range s.Metrics {
		figures = append(figures, j.readMetric(m, end))
	}
	if s.Differs != nil {
		figures = append(figures, j.readDifference(*s.Differs, end))
	}
	match, matched := end.Matches[s.Output]
	all := reading{holds: (s.Output == "" || matched) && s.fitsEnding(*end)}
	for _, figure := range figures {
		all.holds = all.holds && figure.holds
		all.unmeasured = all.unmeasured || figure.unmeasured
		all.clues = append(all.clues, figure.clues...)
	}
	if all.holds && s.Output != "" {
		all.clues = slices.Insert(all.clues, 0, match.clue(""))
	}
	if all.holds && (s.Exit != "" || s.Signal != "" || s.Hang) {
		all.clues = append(all.clues, ending(step))
	}
	return all
}

func (s *Step) decides(outcome Outcome, clues []Clue) Attempt {
	return Attempt{Outcome: outcome, Step: s.Number, Clues: clues}
}

func (m Match) clue(remark string) Clue { return Clue{Line: m.Line, Text: m.Text, Remark: remark} }

func lastLine(step *Step) []Clue {
	if step.End.LastLine == nil {
		return nil
	}
	return []Clue{step.End.LastLine.clue("")}
}

func ending(step *Step) Clue {
	if step.Build {
		return Clue{Remark: "the build " + step.Ending()}
	}
	return Clue{Remark: step.Ending()}
}
