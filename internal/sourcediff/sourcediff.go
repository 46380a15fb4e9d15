// Package sourcediff compares two sets of source files, for a page to show or for patch to apply.
package sourcediff

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"gpurepro/repro"
)

const (
	// contextLines is how many equal lines stand on either side of a change.
	contextLines = 3
	// maxLines bounds the lines that one diff compares, and so its time and memory.
	maxLines = 200_000
)

// A Diff has the files that differ, by name.
type Diff []File

// A File is one that differs.
type File struct {
	Name             string
	Created, Deleted bool
	Binary           bool // one of its versions is not text
	Added, Removed   int  // lines
	Hunks            []Hunk

	// TooLong is set on a file that was not compared, and so has no hunks. A patch replaces all of it.
	TooLong       bool
	before, after []byte
}

// A Hunk is a run of nearby changes, with the lines around them.
type Hunk []Line

// A Line is in the old file, the new one or both.
type Line struct {
	Old, New int    // its numbers, from 1, or 0 in a file that lacks it
	Text     string // with its line end, if it has one
}

// Mark is what a unified diff puts before the line.
func (l Line) Mark() string {
	switch {
	case l.Old == 0:
		return "+"
	case l.New == 0:
		return "-"
	}
	return " "
}

// Of compares two sets of files, byte for byte.
func Of(before, after repro.Files) Diff {
	both := repro.Files{}
	maps.Copy(both, before)
	maps.Copy(both, after)
	var diff Diff
	room := maxLines
	for _, name := range both.Names() {
		a, wasThere := before[name]
		b, isThere := after[name]
		if wasThere && isThere && bytes.Equal(a, b) {
			continue
		}
		file := File{Name: name, Created: !wasThere, Deleted: !isThere, Binary: !repro.IsText(a) || !repro.IsText(b)}
		size := countLines(a) + countLines(b)
		if size > room {
			file.TooLong, file.before, file.after = true, a, b
			diff = append(diff, file)
			continue
		}
		room -= size
		lines := align(slices.Collect(strings.Lines(string(a))), slices.Collect(strings.Lines(string(b))))
		for _, line := range lines {
			if line.Old == 0 {
				file.Added++
			} else if line.New == 0 {
				file.Removed++
			}
		}
		file.Hunks = hunks(lines)
		diff = append(diff, file)
	}
	return diff
}

func countLines(text []byte) (n int) {
	for range bytes.Lines(text) {
		n++
	}
	return n
}

// Count sums up the lines of text that are added and removed.
func (d Diff) Count() (added, removed int) {
	for _, file := range d {
		if !file.Binary {
			added, removed = added+file.Added, removed+file.Removed
		}
	}
	return added, removed
}

// hunks leaves out the equal lines that are far from any change.
func hunks(lines []Line) []Hunk {
	var all []Hunk
	start, end := 0, 0
	for i, line := range lines {
		if line.Old != 0 && line.New != 0 {
			continue
		}
		if from := max(i-contextLines, 0); len(all) == 0 || from > end {
			all, start = append(all, nil), from
		}
		end = min(i+1+contextLines, len(lines))
		all[len(all)-1] = lines[start:end]
	}
	return all
}
