package signature

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/reduce"
)

// hungEnding is the Ending of an attempt that ran until the timeout.
const hungEnding = "timeout"

var (
	word     = regexp.MustCompile(`[-+]?[\w.]+(?:[-+]\d+)?`)
	figure   = regexp.MustCompile(`^[-+]?\d[\d.]*(e[-+]?\d+)?$`)
	timeWord = regexp.MustCompile(`(?i)^([mun]?s|sec\w*|time|took|elapsed|pid)\.?$`)
	// incidental matches addresses and a sanitizer's process id, which are no result of the program's work.
	incidental = regexp.MustCompile(`0x[0-9a-fA-F]{6,}|==\d+==`)
	// position matches a file's name, or the word line, and then a line's number and perhaps a column's.
	position      = regexp.MustCompile(`([\w./-]+)(?:"?,? line |[:( ] ?)(\d+)(?::\d+)?`)
	tracebackLine = regexp.MustCompile(`^\s*File "([^"]+)", line (\d+)`)
	// failedAssertion matches the words of Python and of the C libraries.
	failedAssertion = regexp.MustCompile(`^AssertionError\b|\bAssertion (.* )?failed`)
)

// A sample is how one attempt ended, with its deciding lines taken apart.
type sample struct {
	ending string
	shape  string // the ending, and the lines without their words
	words  []string
}

// newSample gives lines of code their original numbers. One with no file's name is taken to be in the default file.
func newSample(ending string, lines []string, c reduce.Candidate, defaultFile string) sample {
	text := incidental.ReplaceAllString(strings.Join(lines, "\n"), "")
	text = position.ReplaceAllStringFunc(text, func(found string) string {
		parts := position.FindStringSubmatch(found)
		file := sourceNamed(c.Files, parts[1])
		if file == "" && strings.Contains(strings.ToLower(found), "line") {
			file = defaultFile
		} else if file == "" {
			return found
		}
		line, _ := strconv.Atoi(parts[2])
		return fmt.Sprint(parts[1], ":", c.OriginalLine(file, line))
	})
	return sample{ending: ending, shape: ending + word.ReplaceAllString(text, "_"), words: word.FindAllString(text, -1)}
}

// sourceNamed finds the file that a path means. It is empty for none.
func sourceNamed(files repro.Files, printed string) (found string) {
	printed = path.Clean(printed)
	for _, name := range files.Names() {
		fits := strings.HasSuffix("/"+printed, "/"+name) || strings.HasSuffix("/"+name, "/"+printed)
		if fits && len(name) > len(found) {
			found = name
		}
	}
	return found
}

// distinct counts the different words at one index of samples that have the same shape.
func distinct(samples []sample, i int) int {
	words := map[string]bool{}
	for _, s := range samples {
		words[s.words[i]] = true
	}
	return len(words)
}

// resultVaries reports whether samples of one shape differ in a figure that does not look like a time.
func resultVaries(samples []sample) bool {
	words := samples[0].words
	for i, word := range words {
		isTime := slices.ContainsFunc(words[max(0, i-1):min(len(words), i+2)], timeWord.MatchString)
		if figure.MatchString(word) && !isTime && distinct(samples, i) > 1 {
			return true
		}
	}
	return false
}

// traceback has the repro's own lines in the last traceback that Python printed.
func traceback(step *repro.Step, c reduce.Candidate) (sites []Site) {
	for line := range step.Lines() {
		text := string(line.Text)
		if strings.HasPrefix(text, "Traceback (most recent call last)") {
			sites = nil
		}
		if site, own := ownFrame(text, c); own {
			sites = append(sites, site)
		}
	}
	return sites
}

// ownFrame reads a line of a traceback that names one of the repro's files.
func ownFrame(text string, c reduce.Candidate) (_ Site, own bool) {
	found := tracebackLine.FindStringSubmatch(text)
	if found == nil || strings.Contains(found[1], "/lib/python") || strings.Contains(found[1], "-packages/") {
		return Site{}, false
	}
	file := sourceNamed(c.Files, found[1])
	number, _ := strconv.Atoi(found[2])
	return Site{File: file, Line: c.OriginalLine(file, number)}, file != ""
}

// failedOwnCheck reports whether an assertion failed, or the repro's own Python raised an exception.
func failedOwnCheck(step *repro.Step, c reduce.Candidate) bool {
	inOwnFrame := false
	for line := range step.Lines() {
		text := string(line.Text)
		if failedAssertion.MatchString(text) || inOwnFrame && strings.HasPrefix(strings.TrimSpace(text), "raise ") {
			return true
		}
		_, inOwnFrame = ownFrame(text, c)
	}
	return false
}
