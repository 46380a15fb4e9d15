package share

import (
	"strings"

	"gpurepro/internal/stackview"
)

const (
	maxPostedStacks = 2   // cases, since the others mostly repeat them
	maxStackLine    = 200 // characters
)

// postedStacks says where the first cases broke.
func (s Subject) postedStacks() string {
	var parts []string
	cases := stackview.Cases(s.Result)
	for _, c := range cases[:min(len(cases), maxPostedStacks)] {
		frames := codeBlock("text", plainLines(c.Summary(), maxStackLine))
		parts = append(parts, "**Stack** of "+codeSpan(c.Name), frames)
	}
	return strings.Join(parts, "\n\n")
}

// allStacks has every frame, for the bundle.
func (s Subject) allStacks() string {
	const longest = 2000 // more than any line can have
	var parts []string
	for _, c := range stackview.Cases(s.Result) {
		parts = append(parts, "["+c.Name+"] "+oneLine(c.Sentence()))
		for _, stack := range c.All {
			parts = append(parts, plainLines(stackview.Lines(stack, stackview.Whole(stack)), longest))
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// plainLines cleans and clips each line, and keeps its indent.
func plainLines(lines []string, limit int) string {
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		lines[i] = line[:min(indent, 2)] + clip(oneLine(line), limit)
	}
	return strings.Join(lines, "\n")
}
