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

	meant *watched
}

func typosOf(text string) (typos []*PatternTypo) {
	add := func(flaw, meant string) {
		if _, err := regexp.Compile(meant); err == nil && meant != text && meant != "" {
			typos = append(typos, &PatternTypo{text, flaw, meant, compile(meant, false)})
		}
	}
	add("has characters with a special meaning", regexp.QuoteMeta(text))
	if plain, blemishes := tidy.Repair([]byte(text)); len(blemishes) > 0 {
		add("has "+blemishes[0].What, string(plain))
	}
	if strings.HasSuffix(text, " ") {
		add("ends in a space", strings.TrimRight(text, " ")+"$")
	}
	return typos
}

func (m *Matcher) lookForTypo(p *watched, lines []byte) {
	for _, typo := range p.typos {
		if number, _ := typo.meant.search(1, lines); number > 0 {
			m.typos[p] = typo
		}
	}
}

// Typos lists the patterns that matched nothing, but would have as they were probably meant.
func (m *Matcher) Typos() (typos []*PatternTypo) {
	for _, p := range m.patterns {
		if _, found := m.matches[p]; m.typos[p] != nil && !found {
			typos = append(typos, m.typos[p])
		}
	}
	return typos
}
