package tidy

import (
	"regexp"
	"strings"
	"unicode"
)

// A PasteFlaw is something that a forum or a word processor put into pasted code.
type PasteFlaw struct {
	Line int
	What string // as in "curly quotes"
}

var (
	codeFence = regexp.MustCompile("^(```+ ?[\\w+-]*|\\[/?code\\])$")

	replacements = []struct {
		what  string
		plain *strings.Replacer
	}{
		{what: "curly quotes", plain: strings.NewReplacer("“", `"`, "”", `"`, "„", `"`)},
		{what: "curly apostrophes", plain: strings.NewReplacer("‘", "'", "’", "'")},
		{what: "non-breaking spaces", plain: strings.NewReplacer("\u00a0", " ", "\u202f", " ")},
		{what: "invisible characters", plain: strings.NewReplacer("\u200b", "", "\u2060", "", "\u00ad", "")},
		{what: "typographic dashes", plain: strings.NewReplacer("–", "-", "−", "-")},
		// Not "&amp;", which is also C for the address of amp.
		{what: "HTML entities", plain: strings.NewReplacer(
			"&lt;", "<", "&gt;", ">", "&quot;", `"`, "&amp;&amp;", "&&")},
	}
)

// Repair returns text without its paste flaws, and lists them. The author decides whether to
// take the repair, because a curly quote inside a string may be meant.
func Repair(text []byte) ([]byte, []PasteFlaw) {
	var repaired []byte
	var found []PasteFlaw
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		if codeFence.MatchString(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))) {
			found = append(found, PasteFlaw{Line: number, What: "a code fence"})
			continue
		}
		for _, kind := range replacements {
			if !strings.ContainsFunc(line, func(r rune) bool { return r == '&' || r > unicode.MaxASCII }) {
				break
			}
			if plain := kind.plain.Replace(line); plain != line {
				line = plain
				found = append(found, PasteFlaw{Line: number, What: kind.what})
			}
		}
		repaired = append(repaired, line...)
	}
	return repaired, found
}
