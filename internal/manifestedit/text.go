package manifestedit

import "strings"

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// nextLine is where the line after the one with this offset starts.
func nextLine(text string, at int) int {
	if length := strings.IndexByte(text[at:], '\n'); length >= 0 {
		return at + length + 1
	}
	return len(text)
}

func position(text string, at int) (line, column int) {
	return strings.Count(text[:at], "\n") + 1, at - lineStart(text, at) + 1
}

// indentOf returns the space before an offset, if nothing else stands before it on its line.
func indentOf(text string, at int) (indent string, first bool) {
	start := len(strings.TrimRight(text[:at], " \t"))
	return text[start:at], start == 0 || text[start-1] == '\n'
}

// skip moves past any of these characters.
func skip(text string, at int, characters string) int {
	return len(text) - len(strings.TrimLeft(text[at:], characters))
}

// skipComments moves past any of these characters, and past comments.
func skipComments(text string, at int, characters string) int {
	at = skip(text, at, characters)
	for strings.HasPrefix(text[at:], "#") {
		at = skip(text, nextLine(text, at), characters)
	}
	return at
}

// commentsAbove is where the comment lines that touch a header begin. Those at the top of the
// file describe the whole manifest.
func commentsAbove(text string, header part) int {
	start := header.start
	for start > 0 {
		previous := lineStart(text, start-1)
		if previous < header.above || strings.TrimSpace(text[previous:start]) == "" {
			return start
		}
		start = previous
	}
	return header.start
}
