package propose

import (
	"regexp"
	"sync"
)

// expressions holds those that were used. Compiling them all at start-up would slow down every command.
var expressions sync.Map

// expression compiles a pattern of ours, in which ^ and $ are the ends of a line.
func expression(pattern string) *regexp.Regexp {
	compiled, ok := expressions.Load(pattern)
	if !ok {
		compiled, _ = expressions.LoadOrStore(pattern, regexp.MustCompile("(?m)"+pattern))
	}
	return compiled.(*regexp.Regexp)
}

func matches(pattern, text string) bool { return expression(pattern).MatchString(text) }

// captures lists what the pattern's first group takes from each match.
func captures(pattern, text string) []string {
	var found []string
	for _, match := range expression(pattern).FindAllStringSubmatch(text, maxMatches) {
		found = append(found, match[1])
	}
	return found
}

// maxMatches keeps every search quick in text of any size.
const maxMatches = 1000
