package share

import "fmt"

// shrinkParagraphs says that the code was cut from a longer program, or that the run found a shorter one.
// It has no link, since a post has no room for another.
func (s Subject) shrinkParagraphs() []string {
	var paragraphs []string
	if s.Shrunk.Smaller && s.Shrunk.Lines < s.Shrunk.StartLines {
		paragraphs = append(paragraphs, fmt.Sprintf(
			"**Shrunk:** this code was cut from %d lines to %d, by deletion alone.",
			s.Shrunk.StartLines, s.Shrunk.Lines))
	}
	if found := s.Result.Shrink; found != nil && found.Report != "" && found.Lines < found.StartLines {
		paragraphs = append(paragraphs, fmt.Sprintf(
			"**Smaller repro:** a search cut these %d lines to %d. The full report links to the result.",
			found.StartLines, found.Lines))
	}
	return paragraphs
}
