package match

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	// A number may have a sign, decimals and an exponent. It may also be in hex, as addresses and checksums are.
	prefixedHex = `[-+]?0x[[:xdigit:]]+`
	decimal     = `[-+]?\d*\.?\d+(?:e[-+]?\d+)?`
	bareHex     = `\b[[:xdigit:]]{6,}\b`
	anyNumber   = `(?i:` + prefixedHex + `|` + bareHex + `|` + decimal + `)`
)

var spelledNumber = func() *regexp.Regexp {
	compiled := regexp.MustCompile(anyNumber)
	compiled.Longest()
	return compiled
}()

// loosened returns the pattern with any number allowed wherever it spells one out, or nil if it spells none.
func loosened(text string) *compiledPattern {
	tree, _ := syntax.Parse(text, syntax.Perl) // the manifest's patterns have been checked
	exact := tree.String()
	loosen(tree)
	loose := tree.String()
	if _, err := regexp.Compile(loose); err != nil || loose == exact {
		return nil
	}
	return compile(loose, false)
}

func loosen(part *syntax.Regexp) {
	if part.Op == syntax.OpConcat {
		part.Sub = joinDecimals(part.Sub)
	}
	for _, sub := range part.Sub {
		loosen(sub)
	}
	if part.Op != syntax.OpLiteral {
		return
	}
	text, loose, copied := string(part.Rune), "", 0
	for _, at := range spelledNumber.FindAllStringIndex(text, -1) {
		if strings.ContainsAny(text[at[0]:at[1]], "0123456789") { // a word such as "decade" is no number
			loose += regexp.QuoteMeta(text[copied:at[0]]) + anyNumber
			copied = at[1]
		}
	}
	replacement, err := syntax.Parse(loose+regexp.QuoteMeta(text[copied:]), syntax.Perl|part.Flags&syntax.FoldCase)
	if err == nil && copied > 0 {
		*part = *replacement
	}
}

// joinDecimals takes a dot between digits for a decimal point, since one that was pasted has no backslash.
func joinDecimals(parts []*syntax.Regexp) []*syntax.Regexp {
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	for i := 0; i+2 < len(parts); i++ {
		before, dot, after := parts[i], parts[i+1], parts[i+2]
		if before.Op == syntax.OpLiteral && dot.Op == syntax.OpAnyCharNotNL && after.Op == syntax.OpLiteral &&
			isDigit(before.Rune[len(before.Rune)-1]) && isDigit(after.Rune[0]) {
			before.Rune = slices.Concat(before.Rune, []rune{'.'}, after.Rune)
			parts = slices.Delete(parts, i+1, i+3)
			i-- // another dot may follow, as in a version
		}
	}
	return parts
}

// lookForNearMiss keeps the first line that the pattern misses only by its digits.
func (m *Matcher) lookForNearMiss(p *compiledPattern, first int, lines []byte) {
	if _, known := m.nearMisses[p]; known || p.loose == nil {
		return
	}
	if at, line := p.loose.search(first, lines); at > 0 {
		m.nearMisses[p] = m.quote(at, line, p.loose.FindIndex(line))
	}
}
