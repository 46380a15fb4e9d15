package listing

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// contextLines is how many equal lines a diff shows on either side of a change.
const contextLines = 4

var (
	// privateSymbol holds a hash of its file's path and of the compiler's flags.
	privateSymbol = regexp.MustCompile(`[\w$]*(_GLOBAL__N__|_INTERNAL_|__nv_static_)[\w$]*`)
	// label has a number that changes when another label is added before it.
	label = regexp.MustCompile(`\.L_x_\d+|\$L__BB\d+_\d+`)
)

// A Change is a line that is in A, in B or in both. In neither, it stands for equal lines that are left out.
type Change struct {
	A, B bool
	Line
}

// Same reports whether two pieces of code have the same instructions, wherever those lie and came from.
func Same(a, b []Line) bool { return len(a) == len(b) && slices.Equal(texts(a), texts(b)) }

func texts(lines []Line) []string {
	all := make([]string, len(lines))
	for i, line := range lines {
		all[i] = line.Text
		if strings.Contains(line.Text, "_") { // Few lines have one, and the pattern is slow.
			all[i] = privateSymbol.ReplaceAllString(line.Text, "private")
		}
	}
	return all
}

func withoutLabelNumbers(lines []Line) []string {
	all := texts(lines)
	for i := range all {
		all[i] = label.ReplaceAllString(all[i], "label")
	}
	return all
}

// Diff ignores addresses, and the numbers of labels unless nothing else differs. It is empty for the Same code.
func Diff(a, b []Line) []Change {
	edits := lcs.DiffLines(withoutLabelNumbers(a), withoutLabelNumbers(b))
	if len(edits) == 0 {
		edits = lcs.DiffLines(texts(a), texts(b))
	}
	if len(edits) == 0 {
		return nil
	}
	var changes []Change
	done := 0
	for _, edit := range edits {
		changes = appendEqual(changes, a[done:edit.Start], true)
		for _, line := range a[edit.Start:edit.End] {
			changes = append(changes, Change{A: true, Line: line})
		}
		for _, line := range b[edit.ReplStart:edit.ReplEnd] {
			changes = append(changes, Change{B: true, Line: line})
		}
		done = edit.End
	}
	return appendEqual(changes, a[done:], false)
}

// appendEqual keeps only the lines that are near a change.
func appendEqual(changes []Change, equal []Line, beforeChange bool) []Change {
	afterChange, folded := len(changes) > 0, false
	for i, line := range equal {
		if afterChange && i < contextLines || beforeChange && i >= len(equal)-contextLines {
			changes = append(changes, Change{A: true, B: true, Line: line})
		} else if !folded {
			changes, folded = append(changes, Change{}), true
		}
	}
	return changes
}
