package match

import (
	"bytes"
	"slices"

	"gpurepro/internal/pattern"
	"gpurepro/repro"
)

// ScanStderr is Scan for lines of stderr, of which it also keeps the last few.
func (m *Matcher) ScanStderr(first int, lines []byte) {
	lines = pattern.Visible(lines)
	m.Scan(first, lines)
	latest := m.lastLines(first, lines, repro.MaxLastErrors)
	if len(latest) == 0 {
		return
	}
	// A very long line comes in pieces, of which the last is kept.
	earlier := slices.DeleteFunc(m.lastErrors, func(line repro.Match) bool { return line.Line == first })
	all := append(earlier, latest...)
	m.lastErrors = all[max(0, len(all)-repro.MaxLastErrors):]
}

// lastLines quotes the last few lines that are not blank, in order. Of a line that was redrawn, it takes the
// final version.
func (m *Matcher) lastLines(first int, lines []byte, most int) (quoted []repro.Match) {
	for len(quoted) < most {
		lines = bytes.TrimRight(lines, " \t\r\n")
		if len(lines) == 0 {
			break
		}
		line := lines[bytes.LastIndexAny(lines, "\r\n")+1:]
		quoted = slices.Insert(quoted, 0, m.quote(first+bytes.Count(lines, []byte("\n")), line, []int{0}))
		lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	}
	return quoted
}
