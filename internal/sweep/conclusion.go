package sweep

import (
	"fmt"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

// maxNamedChanges keeps a conclusion to one line.
const maxNamedChanges = 4

func (p Plan) conclusion(result Result) string {
	var showing, clean []string
	for _, pt := range result.Points {
		if pt.Verdict.ShowedBug() {
			showing = append(showing, pt.Value)
		} else if pt.Verdict == repro.NotReproduced {
			clean = append(clean, pt.Value)
		}
	}
	switch {
	case len(result.Changes) == 0 && result.State != repro.Finished:
		return "Stopped before an answer"
	case len(showing)+len(clean) == 0:
		return "No point could be judged"
	case len(showing) == 0:
		return p.describeAgreement("does not show", "any", clean, len(result.Points))
	case len(clean) == 0:
		return p.describeAgreement("shows", "every", showing, len(result.Points))
	case p.Kind == Choice && len(result.Unsettled) == 0: // Choices have no order in which something could break.
		return fmt.Sprintf("The bug shows with %s, but not with %s", p.Label(words.List(showing)), words.List(clean))
	}
	var parts []string
	if len(result.Changes) > 0 {
		parts = append(parts, p.describeChanges(result.Changes))
	}
	if len(result.Unsettled) > 0 {
		parts = append(parts, "perhaps "+p.describeChanges(result.Unsettled)+", but reruns did not settle it")
	}
	text := strings.Join(parts, "; ")
	return strings.ToUpper(text[:1]) + text[1:]
}

// describeAgreement is for judged points that all show the bug, or all do not.
func (p Plan) describeAgreement(shows, every string, values []string, points int) string {
	first, last := p.Label(values[0]), values[len(values)-1]
	text := fmt.Sprintf("The bug %s with %s point from %s to %s", shows, every, first, last)
	switch {
	case len(values) == 1:
		text = fmt.Sprintf("The bug %s with %s", shows, first)
	case p.Bisect:
		return fmt.Sprintf("The ends agree: the bug %s with %s and %s, so only a full sweep can find a change",
			shows, first, last)
	case p.Kind == Choice:
		text = fmt.Sprintf("The bug %s with %s", shows, p.Label(words.List(values)))
	}
	if skipped := points - len(values); skipped > 0 {
		text += fmt.Sprintf(" (%d skipped)", skipped)
	}
	return text
}

// describeChanges names the package or parameter only once, as in "broke in pocl 5.0, fixed in 6.0".
func (p Plan) describeChanges(changes []Change) string {
	preposition := "in"
	if p.Kind.IsParam() {
		preposition = "at"
	}
	var parts []string
	for i, change := range changes[:min(len(changes), maxNamedChanges)] {
		where, values := preposition, change.To
		if len(change.Skipped) > 0 {
			where, values = "between", change.From+" and "+change.To
		}
		if i == 0 {
			values = p.Label(values)
		}
		parts = append(parts, fmt.Sprint(change.Kind, " ", where, " ", values))
	}
	if more := len(changes) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}
