// Package deletion checks that a text is another with parts left out, which is all that a shrink may do to a file.
package deletion

import (
	"bytes"
	"errors"
	"slices"
)

// A Range is the bytes from Start up to End.
type Range struct{ Start, End int }

// Kept finds the parts that a shrink must not touch. Each is whole lines, from one that has gpurepro:keep
// to the next that has gpurepro:end, or else to the end of the text.
func Kept(text []byte) []Range {
	var kept []Range
	offset, inside := 0, false
	for line := range bytes.Lines(text) {
		if !inside && bytes.Contains(line, []byte("gpurepro:keep")) {
			kept, inside = append(kept, Range{Start: offset}), true
		}
		offset += len(line)
		if inside {
			kept[len(kept)-1].End = offset
			inside = !bytes.Contains(line, []byte("gpurepro:end"))
		}
	}
	return kept
}

// Check refuses a smaller text that adds or moves anything, or touches kept lines. A deleted file is an empty text.
func Check(original, smaller []byte) error {
	if !isSubsequence(smaller, original) {
		return errors.New("has text that the original lacks")
	}
	same := func(was, is Range) bool { return bytes.Equal(original[was.Start:was.End], smaller[is.Start:is.End]) }
	if !slices.EqualFunc(Kept(original), Kept(smaller), same) {
		return errors.New("lacks lines that are marked gpurepro:keep")
	}
	return nil
}

func isSubsequence(part, whole []byte) bool {
	for _, b := range whole {
		if len(part) > 0 && part[0] == b {
			part = part[1:]
		}
	}
	return len(part) == 0
}
