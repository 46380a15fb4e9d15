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
	value := func(bound string) string { return cmp.Or(values[strings.TrimPrefix(bound, "$")], bound) }
	var alternatives []string
	for _, symptom := range c.Symptoms {
		symptom.Metrics = slices.Clone(symptom.Metrics)
		for i, m := range symptom.Metrics {
			symptom.Metrics[i].Above, symptom.Metrics[i].Below = value(m.Above), value(m.Below)
		}
		alternatives = append(alternatives, strings.Join(symptom.Describe(), ", and "))
	}
	return strings.Join(alternatives, "; or ")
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
