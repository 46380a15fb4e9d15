package repro

import (
	"slices"
	"strings"
)

// A Phrase is a part of a sentence. A page sets off the names of cases, which are often plain words.
type Phrase struct {
	Text   string
	IsCase bool
}

// Explain gives the result's Reason in parts. A reason that another release worded is one part.
func (r *Record) Explain(result Result) []Phrase {
	_, reason := r.verdict(result.Cases)
	if rest, found := strings.CutPrefix(result.Reason, reason.String()); found {
		return around("", reason, rest)
	}
	return plain(result.Reason)
}

type sentence []Phrase

func (s sentence) String() string {
	var text strings.Builder
	for _, phrase := range s {
		text.WriteString(phrase.Text)
	}
	return text.String()
}

func plain(text string) sentence {
	if text == "" {
		return nil
	}
	return sentence{{Text: text}}
}

func around(before string, middle sentence, after string) sentence {
	return slices.Concat(plain(before), middle, plain(after))
}

// list joins items with commas and a last "and".
func list(items []sentence) sentence {
	var joined sentence
	for i, item := range items {
		separator := ", "
		switch i {
		case 0:
			separator = ""
		case len(items) - 1:
			separator = " and "
		}
		joined = append(joined, around(separator, item, "")...)
	}
	return joined
}
