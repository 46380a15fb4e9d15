package tidy

import (
	"html"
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
	}

	entity = regexp.MustCompile(`&(amp|lt|gt|quot|apos|#39|#x27);`)
	// entityName matches the name of an entity where it is a variable's.
	entityName = regexp.MustCompile(`(?:^|[^&\w])(amp|lt|gt|quot|apos)\b`)
)

// entityReplacer undoes the HTML entities in lines of the text. It spares one such as "&amp;" where the text has a
// variable of that name, since C takes its address so.
func entityReplacer(text []byte) func(line string) string {
	variables := map[string]bool{}
	for _, found := range entityName.FindAllSubmatch(entity.ReplaceAll(text, nil), -1) {
		variables[string(found[1])] = true
	}
	return func(line string) string {
		return entity.ReplaceAllStringFunc(line, func(found string) string {
			if variables[strings.Trim(found, "&;")] {
				return found
			}
			return html.UnescapeString(found)
		})
	}
}

// Repair returns text without its paste flaws, and lists them. The author decides whether to
// take the repair, because a curly quote inside a string may be meant.
func Repair(text []byte) ([]byte, []PasteFlaw) {
	var repaired []byte
	var found []PasteFlaw
	number, withoutEntities := 0, entityReplacer(text)
	for line := range strings.Lines(string(text)) {
		number++
		if codeFence.MatchString(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))) {
			found = append(found, PasteFlaw{Line: number, What: "a code fence"})
			continue
		}
		for _, kind := range replacements {
			if !strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) {
				break
			}
			if plain := kind.plain.Replace(line); plain != line {
				line = plain
				found = append(found, PasteFlaw{Line: number, What: kind.what})
			}
		}
		if plain := withoutEntities(line); plain != line {
			line = plain
			found = append(found, PasteFlaw{Line: number, What: "HTML entities"})
		}
		repaired = append(repaired, line...)
	}
	return repaired, found
}
