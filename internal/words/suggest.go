package words

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// DidYouMean names the valid word that is nearest to a wrong one.
func DidYouMean(word string, valid []string) string {
	if len(valid) == 0 {
		return "there are none"
	}
	word = strings.ToLower(Clip(word, 64))
	distance := func(other string) int { return levenshtein.ComputeDistance(word, strings.ToLower(other)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if len(valid) == 1 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("did you mean %q? (valid: %s)", nearest, Clip(strings.Join(valid, ", "), 300))
}
