package repro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"gpurepro/internal/words"
)

// A Problem is something wrong with what a user gave, as opposed to a failure of ours.
type Problem struct {
	File    string // where, if that is known
	Line    int
	Key     string // the manifest key or the parameter
	Message string
}

func (p *Problem) Error() string {
	place := p.File
	if p.Line > 0 {
		place += fmt.Sprintf(" line %d", p.Line)
	}
	parts := slices.DeleteFunc([]string{place, p.Key, p.Message}, func(s string) bool { return s == "" })
	return strings.Join(parts, ": ")
}

func problemf(format string, args ...any) *Problem {
	return &Problem{Message: fmt.Sprintf(format, args...)}
}

// didYouMean names the valid word that is nearest to a wrong one.
func didYouMean(word string, valid []string) string {
	if len(valid) == 0 {
		return "there are none"
	}
	word = strings.ToLower(words.Clip(word, 64))
	distance := func(other string) int { return levenshtein.ComputeDistance(word, strings.ToLower(other)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if len(valid) == 1 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("did you mean %q? (valid: %s)", nearest, words.Clip(strings.Join(valid, ", "), 300))
}
