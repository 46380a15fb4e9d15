package source

import (
	"regexp"
	"strconv"
	"strings"

	"gpurepro/repro"
	"gpurepro/web/internal/logview"
)

// maxFaultLines is how far after the line that names a place its message may come.
const maxFaultLines = 6

// A faultForm is how a tool other than a compiler reports a mistake. The place has groups for a file
// and a line. The message is on that line or soon after it.
type faultForm struct{ place, message *regexp.Regexp }

var (
	pythonSyntax = faultForm{
		place:   regexp.MustCompile(`^\s*File "(.+)", line (\d+)$`),
		message: regexp.MustCompile(`^((?:Syntax|Indentation|Tab)Error: .*)`),
	}
	buildForms = []faultForm{
		pythonSyntax,
		{place: regexp.MustCompile(`^CMake Error at (.+?):(\d+)`), message: regexp.MustCompile(`^  (\S.*)`)},
		{place: regexp.MustCompile(`^(.+?):(\d+): \*\*\* `), message: regexp.MustCompile(`\*\*\* (.*)`)},
		{place: regexp.MustCompile(`([^\s:]+):(\d+): undefined `), message: regexp.MustCompile(`(undefined .*)`)},
	}
)

// FirstFault finds the mistake that kept the code from running: the first error of a failed build, or
// a Python syntax error. Its File is empty when the message names no line of the repro.
func FirstFault(r *repro.Record) (fault Message, found bool) {
	if messages := Messages(r); len(messages) > 0 && !messages[0].Warning {
		return messages[0], true
	}
	searched := map[string]bool{} // The first attempt of a case would have met a syntax error.
	for _, step := range r.Steps {
		if step.End == nil || step.End.Succeeded() || step.Install || !step.Counts() || searched[step.Case] {
			continue
		}
		searched[step.Case] = true
		forms := buildForms
		if !step.Build {
			forms = []faultForm{pythonSyntax}
		}
		for _, form := range forms {
			if m, ok := form.find(r.Repro.Files, step); ok {
				return m, true
			}
		}
		if step.Build {
			return unplacedFault(step), true
		}
	}
	return fault, false
}

func (f faultForm) find(files repro.Files, step *repro.Step) (m Message, found bool) {
	for line := range step.Lines() {
		if line.Number > maxScanned {
			break
		}
		text := logview.Text(line.Text, logview.MaxLineBytes)
		if place := f.place.FindStringSubmatch(text); place != nil {
			number, _ := strconv.Atoi(place[2])
			m = Message{File: findFile(files, place[1]), Line: number}
			m.Place = logview.Place{Step: step.Number, Line: line.Number}
		}
		if m.File == "" || m.Line == 0 || line.Number > m.Place.Line+maxFaultLines {
			continue
		}
		if message := f.message.FindStringSubmatch(text); message != nil {
			m.Text, m.Code = message[1], lineOf(files[m.File], m.Line)
			return m, true
		}
	}
	return Message{}, false
}

func unplacedFault(step *repro.Step) Message {
	for _, line := range []*repro.Match{step.End.Complaint, step.End.LastLine} {
		if line != nil {
			text := strings.TrimSpace(logview.Text([]byte(line.Text), logview.MaxLineBytes))
			return Message{Text: text, Place: logview.Place{Step: step.Number, Line: line.Line}}
		}
	}
	return Message{Text: "It " + step.Ending() + ", and printed nothing.", Place: logview.Place{Step: step.Number}}
}
