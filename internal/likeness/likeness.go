// Package likeness says how alike two error lines are, when each may have its own prefix, paths and addresses.
package likeness

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxWords is how many words of a line count.
const maxWords = 48

// varying matches an address, a process id or the like. A short number is more often an error's code, and so is kept.
var varying = regexp.MustCompile(`^(0x[0-9a-f]+|\d{4,}|[a-f]*\d[0-9a-f]{7,})$`)

// Words are those of a line that another run would print too, in lower case and each once.
type Words []string

// Split gives the runs of letters and digits in a text.
func Split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	})
}

// Of gives a line's words.
func Of(line string) (words Words) {
	for _, word := range Split(strings.ToLower(line)) {
		if len(words) < maxWords && !slices.Contains(words, word) && !varying.MatchString(word) {
			words = append(words, word)
		}
	}
	return words
}

// Probes are sets of words, of which a line that resembles these is likely to have one. Pairs find a short line, and
// longer sets find one whose pairs are all common.
func (w Words) Probes() (probes []Words) {
	for _, size := range []int{2, 4} {
		for start := 0; size < len(w) && start+size <= len(w); start++ {
			probes = append(probes, w[start:start+size])
		}
	}
	if len(w) > 0 {
		probes = append(probes, w)
	}
	return probes
}

// Closest finds the line of a text that is most like the words, and scores it up to 1. The score is 0 if none is alike.
func (w Words) Closest(text string) (closest string, best float64) {
	for line := range strings.Lines(text) {
		if score := w.score(Of(line)); score > best {
			closest, best = strings.TrimSpace(line), score
		}
	}
	return closest, best
}

func (w Words) score(other Words) float64 {
	shared := 0
	for _, word := range other {
		if slices.Contains(w, word) {
			shared++
		}
	}
	within := shared == len(w) || shared == len(other) && shared >= 2
	mostly := shared >= 3 && 5*shared >= 3*min(len(w), len(other))
	// So many words are no accident, however long the paths and prefixes around them.
	const plenty = 6
	if shared == 0 || !within && !mostly && shared < plenty {
		return 0
	}
	return 2 * float64(shared) / float64(len(w)+len(other))
}
