package source

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gpurepro/repro"
)

var bareWord = regexp.MustCompile(`^[\w./+-]+$`)

// Quote makes text one word for a shell. The word is also safe as a pattern in a case statement.
func Quote(text string) string {
	if bareWord.MatchString(text) && text != "esac" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Assignments gives variables as a shell's NAME=VALUE words, in order.
func Assignments(variables map[string]string) []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		words = append(words, name+"="+Quote(variables[name]))
	}
	return words
}

// Symptom says what a case's attempts are searched for, with each parameter's value in place of
// its name. It is empty if nothing is declared.
func Symptom(c repro.Case, values repro.Values) string {
	var alternatives []string
	for _, symptom := range c.Symptoms {
		alternatives = append(alternatives, strings.Join(withValues(symptom, values).Describe(), ", and "))
	}
	return strings.Join(alternatives, "; or ")
}

// withValues returns a copy of a symptom whose bounds name no parameter.
func withValues(s repro.Symptom, values repro.Values) repro.Symptom {
	value := func(bound string) string { return cmp.Or(values[strings.TrimPrefix(bound, "$")], bound) }
	s.Metrics, s.Any = slices.Clone(s.Metrics), slices.Clone(s.Any)
	for i, m := range s.Metrics {
		s.Metrics[i].Above, s.Metrics[i].Below = value(m.Above), value(m.Below)
	}
	if m := s.Memory; m != nil {
		s.Memory = &repro.Memory{Of: m.Of, Above: value(m.Above), RelativeTo: m.RelativeTo}
	}
	for i, alternative := range s.Any {
		s.Any[i] = withValues(alternative, values)
	}
	return s
}

// RevealHidden shows invisible characters as code points, since they could make code read differently from how it
// compiles.
func RevealHidden(code string) string {
	var shown strings.Builder
	for _, r := range code {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			shown.WriteRune(r)
		} else {
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		}
	}
	return shown.String()
}
