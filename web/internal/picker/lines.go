package picker

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/propose"
	"gpurepro/repro"
	"gpurepro/web/internal/logview"
)

const (
	edgeLines     = 12     // offered from each end of a step
	maxErrorLines = 6      // lines that look like errors are offered too, with their surroundings
	searchedLines = 20_000 // of a step, for errors and for figures that vary
	searchedBytes = 300    // of each line
)

var (
	errorWords = regexp.MustCompile(`(?i)error|fail|invalid|illegal|wrong|mismatch|assert|exception|\bnan\b`)
	noneFound  = regexp.MustCompile(`(?i)\b(no|0|without) (error|fail|mismatch)|` +
		`(error|fail|mismatch)\w*[ =:]+0(\.0+)?($|[^\w.])`)
)

// A Line is a line of the log that can be picked.
type Line struct {
	propose.Line
	ID   string // STEP:NUMBER
	Text []byte

	step   *repro.Step
	number int
}

// LineID names a line in the picker's forms and addresses.
func LineID(step, number int) string { return fmt.Sprintf("%d:%d", step, number) }

// FigureID names one of the line's figures.
func (l Line) FigureID(index int) string { return fmt.Sprintf("%s:%d", l.ID, index) }

// OfBuild reports whether a build printed the line, so that only a build_error can match it.
func (l Line) OfBuild() bool { return l.step.Build }

func newLine(step *repro.Step, line repro.Line) Line {
	return Line{
		Line: propose.SplitLine(string(line.Text)), ID: LineID(step.Number, line.Number), Text: line.Text,
		step: step, number: line.Number,
	}
}

func findLine(r *repro.Record, id string) (Line, error) {
	var stepNumber, number int
	_, err := fmt.Sscanf(id, "%d:%d", &stepNumber, &number)
	step := r.Step(stepNumber)
	if err != nil || !Pickable(r.Repro, step) {
		return Line{}, &repro.Problem{Message: "pick a line from an attempt of a bug case, or from a failed build"}
	}
	for stored := range step.Lines() {
		if stored.Number != number {
			continue
		}
		if line := newLine(step, stored); line.Pattern(nil) != "" {
			return line, nil
		}
	}
	return Line{}, &repro.Problem{Message: fmt.Sprintf("line %d is empty or was not stored; pick another", number)}
}

// likelyLines are the ends of each step's output, and its errors.
func likelyLines(steps []*repro.Step) (lines []Line) {
	offered := map[string]bool{"": true}
	for _, step := range steps {
		for _, row := range logview.Excerpt(step, edgeLines, errorLines(step)) {
			line := newLine(step, row.Line)
			if pattern := line.Pattern(nil); !offered[pattern] {
				offered[pattern] = true
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func looksLikeError(text []byte) bool {
	text = text[:min(len(text), searchedBytes)]
	return errorWords.Match(text) && !noneFound.Match(text)
}

func errorLines(step *repro.Step) (numbers []int) {
	for line := range step.Lines() {
		if line.Number > searchedLines || len(numbers) == maxErrorLines {
			break
		}
		if looksLikeError(line.Text) {
			numbers = append(numbers, line.Number)
		}
	}
	return numbers
}

// tellingLine is a compiler's first error, or else the last line that looks like an error. If some
// attempts failed, it is from one of those.
func tellingLine(lines []Line, ran bool, failures []string) (telling Line, found bool) {
	for _, line := range lines {
		end := line.step.End
		switch {
		case line.OfBuild() == ran, len(failures) > 0 && !slices.Contains(failures, endingOf(end).Value):
		case end.Complaint != nil && end.Complaint.Line == line.number:
			return line, true
		case looksLikeError(line.Text):
			telling, found = line, true
		}
	}
	return telling, found
}

// shapeOf is what lines share when they differ only in their figures. It is far quicker than splitting them.
func shapeOf(text []byte) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdef.+- ", r) {
			return -1
		}
		return r
	}, string(text[:min(len(text), searchedBytes)]))
}
