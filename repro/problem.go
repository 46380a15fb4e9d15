package repro

import (
	"fmt"
	"slices"
	"strings"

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

func didYouMean(word string, valid []string) string { return words.DidYouMean(word, valid) }
