package source

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
	"gpurepro/web/internal/logview"
)

const (
	maxMessages = 30   // errors, and as many warnings, that a page shows
	maxScanned  = 5000 // lines of build output that are searched for them
)

// A Message is what a compiler said about a line of one of the repro's files.
type Message struct {
	File    string
	Line    int
	Code    string // the line itself
	Text    string // from the severity on
	Warning bool
	Place   logview.Place // where the log has it
}

// compilerMessage matches "main.c:3:7: error: …" from gcc or clang, and "main.cu(3): error: …" from nvcc.
var compilerMessage = regexp.MustCompile(
	`^(.+?)(?::(\d+)(?::\d+)?|\((\d+)\)): ((?:fatal |catastrophic )?(error|warning)\b.*)`)

// Messages collects the distinct errors and warnings of the builds that failed, errors first. It
// leaves out the builds that a suspect, the tracer or an inspection changed.
func Messages(r *repro.Record) []Message {
	var errors, warnings []Message
	scanned := 0
	for _, step := range r.Steps {
		if !step.Build || !step.Counts() || step.End == nil || step.End.Succeeded() {
			continue
		}
		for line := range step.Lines() {
			scanned++
			if scanned > maxScanned {
				break
			}
			m, ok := parse(r.Repro.Files, line.Text)
			list := &errors
			if m.Warning {
				list = &warnings
			}
			if ok && len(*list) < maxMessages && !slices.ContainsFunc(*list, m.repeats) {
				m.Place = logview.Place{Step: step.Number, Line: line.Number}
				m.Code = lineOf(r.Repro.Files[m.File], m.Line)
				*list = append(*list, m)
			}
		}
	}
	return append(errors, warnings...)
}

func (m Message) repeats(other Message) bool {
	return m.File == other.File && m.Line == other.Line && m.Text == other.Text
}

func parse(files repro.Files, line []byte) (Message, bool) {
	parts := compilerMessage.FindStringSubmatch(logview.Text(line, logview.MaxLineBytes))
	if parts == nil {
		return Message{}, false
	}
	number, _ := strconv.Atoi(parts[2] + parts[3])
	m := Message{File: findFile(files, parts[1]), Line: number, Text: parts[4], Warning: parts[5] == "warning"}
	return m, m.File != "" && number > 0
}

// findFile finds the file that a tool named, or returns "". The folder in which the tool ran is not known here.
func findFile(files repro.Files, named string) string {
	name := path.Clean(named)
	for files[name] == nil && name != "" && (path.IsAbs(named) || strings.HasPrefix(name, "../")) {
		_, name, _ = strings.Cut(name, "/")
	}
	if files[name] != nil || name == "" {
		return name
	}
	var inFolders []string
	for other := range files {
		if strings.HasSuffix(other, "/"+name) {
			inFolders = append(inFolders, other)
		}
	}
	if len(inFolders) != 1 {
		return ""
	}
	return inFolders[0]
}

func lineOf(content []byte, number int) string {
	for line := range bytes.Lines(content) {
		number--
		if number == 0 {
			return string(bytes.TrimRight(line[:min(len(line), logview.MaxLineBytes)], "\r\n"))
		}
	}
	return ""
}
