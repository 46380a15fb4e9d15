package picker

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
)

const (
	anyCrash   = "crash"
	exitZero   = "exit:0"
	maxEndings = 12
)

func endingOf(end *repro.End) Choice {
	switch {
	case end.Hung:
		return Choice{Value: "hang", Label: "It hangs: it was still running at the timeout"}
	case end.Signal != "":
		return Choice{Value: "signal:" + end.Signal, Label: "It ends with " + end.Signal}
	case end.Exit == 0:
		return Choice{Value: exitZero, Label: "It exits with status 0, although it should fail"}
	default:
		return Choice{Value: "exit:" + strconv.Itoa(end.Exit), Label: "It exits with status " + strconv.Itoa(end.Exit)}
	}
}

// endings lists each way in which the attempts ended. Status 0 is among them only if it is the only one.
func endings(steps []*repro.Step) (choices []Choice) {
	counts, attempts, crashed := map[Choice]int{}, 0, false
	for _, step := range steps {
		if step.Build {
			continue
		}
		ending := endingOf(step.End)
		if counts[ending] == 0 && len(choices) < maxEndings {
			choices = append(choices, ending)
		}
		counts[ending]++
		attempts++
		crashed = crashed || repro.IsCrash(step.End.Signal)
	}
	if len(choices) > 1 {
		for i, ending := range choices {
			choices[i].Label += fmt.Sprintf(" (%d of %d attempts)", counts[ending], attempts)
		}
		choices = slices.DeleteFunc(choices, func(c Choice) bool { return c.Value == exitZero })
	}
	if crashed {
		choices = append(choices, Choice{Value: anyCrash, Label: "It crashes in any way, as it may on another machine"})
	}
	return choices
}

// readEndings gives a symptom that holds for any of the ticked endings.
func readEndings(values []string) (s repro.Symptom) {
	for _, value := range slices.Compact(values[:min(len(values), maxEndings+1)]) {
		switch kind, detail, _ := strings.Cut(value, ":"); {
		case kind == "exit":
			s.Any = append(s.Any, repro.Symptom{Exit: detail})
		case kind == "signal" && !(repro.IsCrash(detail) && slices.Contains(values, anyCrash)):
			s.Any = append(s.Any, repro.Symptom{Signal: detail})
		case kind == anyCrash:
			s.Any = append(s.Any, repro.Symptom{Crash: true})
		case kind == "hang":
			s.Any = append(s.Any, repro.Symptom{Hang: true})
		}
	}
	if len(s.Any) == 1 {
		return s.Any[0]
	}
	return s
}

// cleanExits offers, as STATUS:CASE, the first status with which each case failed. A control may be
// meant to be refused, and some programs never exit with 0.
func cleanExits(r *repro.Record) (choices []Choice) {
	for _, c := range r.Repro.Cases {
		i := slices.IndexFunc(r.Steps, func(s *repro.Step) bool {
			judged := s.Case == c.Name && s.Counts() && !s.Install && (!s.Build || c.Run == "")
			return judged && s.End != nil && s.End.Exited() && s.End.Exit != c.CleanExit
		})
		if i >= 0 {
			status := r.Steps[i].End.Exit
			choices = append(choices, Choice{
				Value: fmt.Sprintf("%d:%s", status, c.Name),
				Label: fmt.Sprintf("Status %d is how the %s case “%s” ends when all is well", status, c.Role, c.Name),
			})
		}
	}
	return choices
}
