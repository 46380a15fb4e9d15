package match

import (
	"regexp"
	"strings"

	"gpurepro/internal/tidy"
)

// A PatternTypo is a way in which a pasted pattern may not be what its author meant.
type PatternTypo struct {
	Pattern string
	Flaw    string // as in "has curly quotes"
	Meant   string

	compiled *compiledPattern // of Meant
}

func typosOf(text string) (typos []*PatternTypo) {
	add := func(flaw, meant string) {
		if _, err := regexp.Compile(meant); err == nil && meant != text && meant != "" {
			typo := &PatternTypo{Pattern: text, Flaw: flaw, Meant: meant, compiled: compile(meant, false)}
			typos = append(typos, typo)
		}
	}
	add("has characters with a special meaning", regexp.QuoteMeta(text))
	if plain, flaws := tidy.Repair([]byte(text)); len(flaws) > 0 {
		add("has "+flaws[0].What, string(plain))
	}
	if strings.HasSuffix(text, " ") {
		add("ends in a space", strings.TrimRight(text, " ")+"$")
	}
	return typos
}

func (m *Matcher) lookForTypo(p *compiledPattern, lines []byte) {
	if m.typos[p] != nil {
		return
	}
	for _, typo := range p.typos {
		if number, _ := typo.compiled.search(1, lines); number > 0 {
			m.typos[p] = typo
		}
	}
}

// Typos lists the patterns that matched nothing, but would have matched with their typo corrected.
func (m *Matcher) Typos() (typos []*PatternTypo) {
	for _, p := range m.patterns {
		if _, found := m.matches[p]; m.typos[p] != nil && !found {
			typos = append(typos, m.typos[p])
		}
	}
	return typos
}
