// Package pattern holds the rules for a symptom's patterns, for the code that proposes, checks and matches them.
package pattern

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxBytes bounds a pattern's length, since every line of output is searched with it.
const MaxBytes = 1000

// escapeCode matches the terminal codes for colours, links and character sets. They would split words that a
// reader sees as whole.
var escapeCode = regexp.MustCompile(`\x1b(\[[0-9;:?]*[A-Za-z]|\][^\a\x1b\n]*(\a|\x1b\\)|\([0-9A-Z])`)

// Visible returns output without its escape codes, which is how patterns see it.
func Visible(output []byte) []byte {
	if bytes.IndexByte(output, '\x1b') < 0 {
		return output
	}
	return escapeCode.ReplaceAll(output, nil)
}

// Check refuses a pattern that is invalid, has too few groups, or would silently never match.
func Check(text string, groups int) error {
	if text == "" || len(text) > MaxBytes {
		return fmt.Errorf("a pattern must have from 1 to %d bytes", MaxBytes)
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	switch {
	case err != nil:
		return errors.New("invalid pattern: " + strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	case parsed.MaxCap() < groups:
		return errors.New(`the pattern needs a group around the value, such as 'ms=(\S+)'`)
	case strings.Contains(text, "\b"):
		return errors.New(`in double quotes \b is a backspace; put the pattern in 'single quotes'`)
	case slices.ContainsFunc(required(parsed), hasNewline):
		return errors.New("can never match: a pattern sees one line at a time, without its newline")
	}
	return nil
}

func hasNewline(literal *syntax.Regexp) bool { return slices.Contains(literal.Rune, '\n') }

// RequiredText returns the longest text that every match of a checked pattern contains. It may be empty.
func RequiredText(text string) (longest []byte) {
	parsed, _ := syntax.Parse(text, syntax.Perl)
	for _, literal := range required(parsed) {
		// utf8.RuneError in a pattern also matches any invalid byte.
		exact := literal.Flags&syntax.FoldCase == 0 && !slices.Contains(literal.Rune, utf8.RuneError)
		if found := []byte(string(literal.Rune)); exact && len(found) > len(longest) {
			longest = found
		}
	}
	return longest
}

// required lists the literals that every match must contain.
func required(part *syntax.Regexp) (literals []*syntax.Regexp) {
	switch part.Op {
	case syntax.OpLiteral:
		return []*syntax.Regexp{part}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range part.Sub {
			literals = append(literals, required(sub)...)
		}
	}
	return literals
}
