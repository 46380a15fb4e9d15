package picker

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"gpurepro/internal/propose"
	"gpurepro/repro"
)

// These bound the search for figures that vary.
const (
	comparedSteps = 16
	comparedLines = 500 // of each step
)

// varying finds, by FigureID, the figures that some of the steps printed otherwise.
func varying(lines []Line, steps []*repro.Step) map[string]bool {
	shapes := map[string]bool{}
	for _, line := range lines {
		shapes[shapeOf(line.Text)] = true
	}
	varies := map[string]bool{}
	for _, step := range steps[:min(len(steps), comparedSteps)] {
		printed := figuresPrinted(step, shapes)
		for _, line := range lines {
			others := printed[withoutFigures(line.Line)]
			for i, figure := range line.Figures {
				same := func(other []propose.Figure) bool { return other[i].Text == figure.Text }
				if step != line.step && len(others) > 0 && !slices.ContainsFunc(others, same) {
					varies[line.FigureID(i)] = true
				}
			}
		}
	}
	return varies
}

// figuresPrinted collects the figures of a step's lines that have one of the shapes, by withoutFigures.
func figuresPrinted(step *repro.Step, shapes map[string]bool) map[string][][]propose.Figure {
	printed, count := map[string][][]propose.Figure{}, 0
	for stored := range step.Lines() {
		if stored.Number > searchedLines || count == comparedLines {
			break
		}
		if shapes[shapeOf(stored.Text)] {
			line := propose.SplitLine(string(stored.Text))
			key := withoutFigures(line)
			printed[key] = append(printed[key], line.Figures)
			count++
		}
	}
	return printed
}

func withoutFigures(line propose.Line) string {
	blanks := map[int]string{}
	for i := range line.Figures {
		blanks[i] = "\n"
	}
	return line.Pattern(blanks)
}

// runsWhere lists the steps that ran a program. A traced attempt is one more look at what varies.
func runsWhere(r *repro.Record, wanted func(*repro.Step) bool) []*repro.Step {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(s *repro.Step) bool {
		return s.Build || s.Suspect != "" || !wanted(s)
	})
}

// looseByDefault lists the figures that look like times, or varied between the attempts of one case.
// A 0 that varied stays, since it may be the very bug.
func looseByDefault(r *repro.Record, lines []Line) (ids []string) {
	for _, c := range r.Repro.Cases {
		own := slices.DeleteFunc(slices.Clone(lines), func(l Line) bool {
			return l.step.Case != c.Name || len(l.Figures) == 0
		})
		if len(own) == 0 {
			continue
		}
		varies := varying(own, runsWhere(r, func(s *repro.Step) bool { return s.Case == c.Name }))
		for _, line := range own {
			for i, figure := range line.Figures {
				if figure.IsTime() || varies[line.FigureID(i)] && !figure.IsZero() {
					ids = append(ids, line.FigureID(i))
				}
			}
		}
	}
	return ids
}

// readLine adds the picked line to a symptom: as a pattern, or as a test of one of its figures.
func readLine(r *repro.Record, form url.Values, s repro.Symptom) (repro.Symptom, error) {
	switch kind, pattern, _ := strings.Cut(form.Get("line"), ":"); kind {
	case "":
		return s, nil
	case "output": // A program may send a pattern in place of a line.
		s.Output = pattern
		return s, nil
	case "build_error":
		return repro.Symptom{BuildError: pattern}, nil
	}
	line, err := findLine(r, form.Get("line"))
	if err != nil {
		return s, err
	}
	loosened, compared := map[int]string{}, -1
	for i, figure := range line.Figures {
		if slices.Contains(form["loose"], line.FigureID(i)) {
			loosened[i], _ = figure.Loosened()
		}
		if form.Get("figure") == line.FigureID(i) {
			compared = i
		}
	}
	switch {
	case line.OfBuild():
		return repro.Symptom{BuildError: line.Pattern(loosened)}, nil
	case compared < 0:
		s.Output = line.Pattern(loosened)
		return s, nil
	}
	return readComparison(form, capturing(r, line, compared, loosened), line.Figures[compared], s)
}

// capturing is a pattern with a group for one figure. Every case must print a line that it matches,
// so it also allows for the figures in which the cases differ.
func capturing(r *repro.Record, line Line, index int, loosened map[int]string) string {
	varies := varying([]Line{line}, runsWhere(r, func(s *repro.Step) bool { return s.Case != line.step.Case }))
	replaced := map[int]string{}
	for i := range line.Figures {
		if loosened[i] != "" || varies[line.FigureID(i)] {
			replaced[i] = `\S+`
		}
	}
	replaced[index] = `(\S+)`
	return line.Pattern(replaced)
}

func readComparison(form url.Values, pattern string, figure propose.Figure, s repro.Symptom) (repro.Symptom, error) {
	comparison := form.Get("compare")
	if comparison == "differs" {
		tolerance := strings.TrimSpace(form.Get("tolerance"))
		s.Differs = &repro.Differs{Pattern: pattern, From: form.Get("differs_from"), Tolerance: tolerance}
		return s, nil
	}
	metric := repro.Metric{Pattern: pattern, RelativeTo: form.Get("relative_to")}
	bound := strings.TrimSpace(form.Get("bound"))
	if bound == "" {
		return s, &repro.Problem{Message: "give the number that " + figure.Text + " is " + cmp.Or(comparison, "above")}
	}
	if comparison == "below" {
		metric.Below = bound
	} else {
		metric.Above = bound
	}
	s.Metrics = []repro.Metric{metric}
	return s, nil
}
