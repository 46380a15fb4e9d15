package match

import (
	"bytes"
	"path"
	"regexp"
	"strings"
)

var (
	fileAndLine = regexp.MustCompile(`([^\s:()]+):(\d+)\b`)
	// Oclgrind is given a kernel as text, so it knows no file of the repro.
	kernelLine = regexp.MustCompile(`^\s*At line (\d+) .* of input\.cl:`)
)

// maxPlaceLines is how far after its first line a finding may still name its place.
const maxPlaceLines = 12

// lookForPlace finds the first of the repro's own lines that a checker's finding names.
func (m *Matcher) lookForPlace(number int, lines []byte) {
	finding, found := m.matches[checkerFinding]
	if !found {
		return
	}
	for line := range bytes.Lines(lines) {
		if m.place != "" || number > finding.Line+maxPlaceLines {
			return
		}
		if number >= finding.Line {
			m.place = m.placeIn(string(line))
		}
		number++
	}
}

func (m *Matcher) placeIn(line string) string {
	if at := kernelLine.FindStringSubmatch(line); at != nil {
		return "line " + at[1] + " of the kernel's source"
	}
	for _, at := range fileAndLine.FindAllStringSubmatch(line, -1) {
		for _, name := range m.Files.Names() {
			// compute-sanitizer gives only a file's last name.
			if at[1] == name || at[1] == path.Base(name) || strings.HasSuffix(at[1], "/repro/"+name) {
				return name + ":" + at[2]
			}
		}
	}
	return ""
}
