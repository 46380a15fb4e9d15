package views

import (
	"regexp"
	"slices"
	"strconv"

	"gpurepro/internal/propose"
	"gpurepro/repro"
	"gpurepro/web/internal/logview"
)

const (
	pickEdge     = 12     // lines offered from each end of a step
	pickErrors   = 6      // lines with errorWords that are offered too, with their surroundings
	pickSearched = 20_000 // lines of a step that are searched for those
	pickSteps    = 4      // steps whose lines are offered
)

var errorWords = regexp.MustCompile(`(?i)error|fail|invalid|illegal|wrong|mismatch|assert|exception|\bnan\b`)

// A choice is a condition of a symptom, as KEY:VALUE, and the words for it.
type choice struct{ value, label string }

// symptomChoices is empty unless the run finished with no symptom declared.
func symptomChoices(p ReportPage) (lines, endings []choice) {
	declared := slices.ContainsFunc(p.Record.Repro.Cases, func(c repro.Case) bool {
		return c.Role == repro.Bug && len(c.Symptoms) > 0
	})
	if declared || p.Run.Verdict != repro.Inconclusive {
		return nil, nil
	}
	offer := func(to []choice, value, label string) []choice {
		if slices.ContainsFunc(to, func(other choice) bool { return other.value == value }) {
			return to
		}
		return append(to, choice{value: value, label: label})
	}
	for _, step := range pickableSteps(p) {
		key := "output:"
		switch end := step.End; {
		case step.Build:
			key = "build_error:"
		case end.Hung:
			endings = offer(endings, "hang", "It hangs: it was still running at the timeout")
		case end.Signal != "":
			endings = offer(endings, "signal:"+end.Signal, "It ends with "+end.Signal)
		case end.Exit != 0:
			endings = offer(endings, "exit:"+strconv.Itoa(end.Exit), "It exits with status "+strconv.Itoa(end.Exit))
		}
		for _, row := range logview.Excerpt(step, pickEdge, errorLines(step)) {
			if pattern := propose.PatternFor(string(row.Text)); pattern != "" {
				lines = offer(lines, key+pattern, logview.Text(row.Text, maxLabel))
			}
		}
	}
	return lines, endings
}

// pickableSteps takes one attempt for each way in which a bug case ended, since a bug may be intermittent.
func pickableSteps(p ReportPage) []*repro.Step {
	var steps []*repro.Step
	for _, c := range p.Run.Cases {
		for _, attempt := range c.Attempts {
			step := p.Record.Step(attempt.Step)
			if c.Role != repro.Bug || step == nil || step.End.Stopped != "" || step.Build && step.End.Succeeded() {
				continue
			}
			endedAlike := func(s *repro.Step) bool { return s.Case == step.Case && s.Ending() == step.Ending() }
			if len(steps) < pickSteps && !slices.ContainsFunc(steps, endedAlike) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func errorLines(step *repro.Step) (numbers []int) {
	for line := range step.Lines() {
		if line.Number > pickSearched || len(numbers) == pickErrors {
			break
		}
		if errorWords.Match(line.Text[:min(len(line.Text), 200)]) {
			numbers = append(numbers, line.Number)
		}
	}
	return numbers
}
