package views

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"gpurepro/repro"
	"gpurepro/web/internal/source"
)

var commandWord = regexp.MustCompile(`\s+|\S+`)

// A caseSetting is one thing that a case declares, such as its run command.
type caseSetting struct {
	name string
	of   func(repro.Case) string
}

// caseSettings sorts what the cases declare into what all share and what tells them apart.
func caseSettings(cases []repro.Case) (shared, differing []caseSetting) {
	for _, s := range []caseSetting{
		{name: "From conda-forge", of: func(c repro.Case) string { return specList(c.Packages.Conda) }},
		{name: "From PyPI", of: func(c repro.Case) string { return specList(c.Packages.Pip) }},
		{name: "Build", of: func(c repro.Case) string { return c.Build }},
		{name: "Environment", of: func(c repro.Case) string { return environment(c.Env) }},
		{name: "Run", of: func(c repro.Case) string { return c.Run }},
		{name: "Attempts", of: func(c repro.Case) string { return strconv.Itoa(c.Repeat) }},
		{name: "Warm-up", of: func(c repro.Case) string { return textIf(c.Warm, "one unjudged attempt") }},
		{name: "Stopped after", of: func(c repro.Case) string { return textIf(c.StopAfter > 0, c.StopAfter.String()) }},
		{name: "Clean exit", of: func(c repro.Case) string {
			return textIf(c.CleanExit != 0, "status "+strconv.Itoa(c.CleanExit))
		}},
	} {
		if slices.ContainsFunc(cases, func(c repro.Case) bool { return s.of(c) != s.of(cases[0]) }) {
			differing = append(differing, s)
		} else if s.of(cases[0]) != "" {
			shared = append(shared, s)
		}
	}
	return shared, differing
}

func textIf(set bool, text string) string {
	if set {
		return text
	}
	return ""
}

// baseline is the case that the others are set against: the first bug case that showed the symptom.
func (e evidence) baseline() repro.Case {
	cases := e.result.Cases
	i := slices.IndexFunc(cases, func(c repro.CaseResult) bool { return c.Role == repro.Bug && c.Shown > 0 })
	if i < 0 {
		i = slices.IndexFunc(cases, func(c repro.CaseResult) bool { return c.Role == repro.Bug })
	}
	c, _ := e.Record.Repro.Case(cases[max(i, 0)].Name)
	return c
}

// commandDifference marks the words of a command that the baseline's lacks, and adds those that it dropped.
func commandDifference(command, baseline string) templ.Component {
	command, baseline = shorten(command, 2000), shorten(baseline, 2000)
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		var html strings.Builder
		baseWords, ownWords, added := strings.Fields(baseline), strings.Fields(command), false
		for _, word := range commandWord.FindAllString(command, -1) {
			if strings.TrimSpace(word) == "" || slices.Contains(baseWords, word) {
				html.WriteString(templ.EscapeString(word))
			} else {
				html.WriteString("<mark>" + templ.EscapeString(word) + "</mark>")
				added = true
			}
		}
		dropped := slices.DeleteFunc(baseWords, func(word string) bool { return slices.Contains(ownWords, word) })
		if !added && len(dropped) > 0 {
			html.WriteString(" <del>" + templ.EscapeString(strings.Join(dropped, " ")) + "</del>")
		}
		_, err := io.WriteString(w, cmp.Or(html.String(), "–"))
		return err
	})
}

// symptomLines says what counts as the bug. After the first, each line names all the cases that it is for.
func symptomLines(r *repro.Record) []repro.Field {
	var lines []repro.Field
	for _, c := range r.Repro.Cases {
		text := shorten(cmp.Or(source.Symptom(c, r.Values), "none is declared"), 2000)
		switch i := slices.IndexFunc(lines, func(f repro.Field) bool { return f.Value == text }); {
		case len(lines) == 0:
			lines = append(lines, repro.Field{Name: "Symptom", Value: text})
		case i < 0:
			lines = append(lines, repro.Field{Name: "Symptom of " + c.Name, Value: text})
		case i > 0:
			lines[i].Name += ", " + c.Name
		}
	}
	return lines
}
