package sourcediff

import (
	"fmt"
	"strings"
)

// emptyBlob is git's name for an empty file, by which patch knows to create or delete one.
const emptyBlob = "e69de29"

// Patch writes the diff for `patch -p1` or `git apply`. Files that are not text are in it byte for byte.
func (d Diff) Patch() string {
	var patch strings.Builder
	for _, file := range d {
		file.writeHeader(&patch)
		if file.TooLong {
			file.writeWhole(&patch)
		}
		for _, hunk := range file.Hunks {
			hunk.write(&patch)
		}
	}
	return patch.String()
}

func (f File) writeHeader(patch *strings.Builder) {
	from, to := quote("a/"+f.Name), quote("b/"+f.Name)
	fmt.Fprintf(patch, "diff --git %s %s\n", from, to)
	index := ""
	switch {
	case f.Created:
		// Any of a repro's files may be run, and a script is likely to be.
		mode := "100644"
		if f.Added > 0 && strings.HasPrefix(f.Hunks[0][0].Text, "#!") {
			mode = "100755"
		}
		fmt.Fprintf(patch, "new file mode %s\n", mode)
		from, index = "/dev/null", "0000000.."+emptyBlob
	case f.Deleted:
		patch.WriteString("deleted file mode 100644\n")
		to, index = "/dev/null", emptyBlob+"..0000000"
	}
	if len(f.Hunks) == 0 && !f.TooLong {
		fmt.Fprintf(patch, "index %s\n", index)
	} else {
		fmt.Fprintf(patch, "--- %s\n+++ %s\n", from, to)
	}
}

// quote needs no other escape, since a repro's names are printable and have no backslash.
func quote(name string) string {
	if !strings.ContainsAny(name, ` "`) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `\"`) + `"`
}

func (h Hunk) write(patch *strings.Builder) {
	before, after := h.span(func(l Line) int { return l.Old }), h.span(func(l Line) int { return l.New })
	fmt.Fprintf(patch, "@@ -%s +%s @@\n", before, after)
	for _, line := range h {
		writeLine(patch, line.Mark(), line.Text)
	}
}

func (f File) writeWhole(patch *strings.Builder) {
	before, after := countLines(f.before), countLines(f.after)
	fmt.Fprintf(patch, "@@ -%d,%d +%d,%d @@\n", min(before, 1), before, min(after, 1), after)
	for line := range strings.Lines(string(f.before)) {
		writeLine(patch, "-", line)
	}
	for line := range strings.Lines(string(f.after)) {
		writeLine(patch, "+", line)
	}
}

func writeLine(patch *strings.Builder, mark, text string) {
	patch.WriteString(mark)
	patch.WriteString(text)
	if !strings.HasSuffix(text, "\n") {
		patch.WriteString("\n\\ No newline at end of file\n")
	}
}

// span is the hunk's first line and length on one side. A hunk has context, so only an empty file gives "0,0".
func (h Hunk) span(number func(Line) int) string {
	first, length := 0, 0
	for _, line := range h {
		if n := number(line); n > 0 {
			first, length = n-length, length+1
		}
	}
	return fmt.Sprintf("%d,%d", first, length)
}
