package fork

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/sourcediff"
	"gpurepro/repro"
)

// Deleting the check also removes a symptom. No rule can tell that from a fix, so this file only finds the changes
// that a reader should look at.

const (
	maxCheckWarnings = 2
	// leastPrinted is how many bytes of a string must be in the symptom's line, for the one to have printed the other.
	leastPrinted = 4
	// maxClues and maxSearchedLine bound the work on a repro of megabytes.
	maxClues        = 16
	maxSearchedLine = 1000
)

var (
	stringLiteral = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\becho\s+[^"';|&]+`)
	// notPrinted matches what is not printed as it is written: quotes, escapes, directives and variables.
	notPrinted = regexp.MustCompile(`^echo\s+|["']|\\.|%[-+ #0-9.*]*[hlzjtL]*[a-zA-Z]|\$?\{[^}]*\}|\$\w+`)
	condition  = regexp.MustCompile(`^[\s}]*(if|else|elif)\b`)
	directive  = regexp.MustCompile(`^\s*#(\s*if 0|include|define|undef|if|ifdef|ifndef|elif|else|endif|pragma)\b`)
	// bypass matches what keeps the code below it from running, and fails nothing.
	bypass  = regexp.MustCompile(`^\s*(return( 0| EXIT_SUCCESS)?|[\w.:]*exit ?\(?(0|EXIT_SUCCESS)?\)?|#\s*if 0)[\s;]*$`)
	failure = regexp.MustCompile(`\b(assert\w*|abort|raise|throw)\b|\b(exit|return)[ (]+(-?[1-9]|EXIT_FAILURE)`)
)

// checkWarnings names the places where the change touches what reports the symptom.
func checkWarnings(original *repro.Repro, diff sourcediff.Diff, results []repro.Result) []string {
	clues := symptomLines(original, results)
	var warnings []string
	for _, file := range diff {
		if file.Binary || file.TooLong {
			if len(warnings) < maxCheckWarnings {
				warnings = append(warnings, "It changes "+file.Name+", whose difference cannot be shown.")
			}
			continue
		}
		for _, hunk := range file.Hunks {
			if warning := touchedCheck(file.Name, hunk, clues); warning != "" && len(warnings) < maxCheckWarnings {
				warnings = append(warnings, warning+" See that the check still works.")
			}
		}
	}
	if len(warnings) > 0 {
		return warnings
	}
	removed, added := changedCode(diff)
	switch {
	case count(removed, failure) > count(added, failure):
		return []string{"It removes an assertion or a failing exit. See that the check still works."}
	case commentsOut(diff):
		return []string{"It turns lines into a comment. See that the work and the check still run."}
	case count(added, bypass) > count(removed, bypass):
		return []string{"It adds a way past some of the code. See that the work and the check still run."}
	case len(removed) > 0 && len(added) == 0:
		return []string{"It only takes code away. See that the work and the check still run."}
	}
	return nil
}

// changedCode lists the lines that a change removes and adds, without their comments. Blank ones are left out.
func changedCode(diff sourcediff.Diff) (removed, added []string) {
	for _, file := range diff {
		for _, hunk := range file.Hunks {
			removed, added = append(removed, markedCode(hunk, "-")...), append(added, markedCode(hunk, "+")...)
		}
	}
	return removed, added
}

func count(lines []string, pattern *regexp.Regexp) (matches int) {
	for _, line := range lines {
		if pattern.MatchString(line) {
			matches++
		}
	}
	return matches
}

// symptomLines lists the lines that showed the symptom, and the patterns that look for them.
func symptomLines(original *repro.Repro, results []repro.Result) []string {
	var lines []string
	add := func(text string) {
		if text != "" && len(lines) < maxClues && !slices.Contains(lines, text) {
			lines = append(lines, text)
		}
	}
	for _, c := range original.Cases {
		for _, s := range c.Conditions() {
			add(s.Output)
		}
	}
	for _, result := range results {
		for _, c := range result.Cases {
			if attempt, _ := c.Deciding(); c.Role == repro.Bug && attempt.Outcome == repro.Symptomatic {
				for _, clue := range attempt.Clues {
					add(clue.Text)
				}
			}
		}
	}
	return lines
}

// touchedCheck describes a change to a line that printed the symptom, or to the condition that leads to one.
func touchedCheck(name string, hunk sourcediff.Hunk, clues []string) string {
	for i, line := range hunk {
		if line.Old == 0 || !printed(name, line, clues) {
			continue
		}
		if line.New == 0 {
			return fmt.Sprintf("It changes line %d of %s, which printed the symptom.", line.Old, name)
		}
		if changesCondition(hunk[:i]) {
			return fmt.Sprintf("It changes what leads to line %d of %s, which printed the symptom.", line.Old, name)
		}
	}
	return ""
}

// changesCondition looks back over the last few lines for a condition that is changed, or is followed by a change.
func changesCondition(before []sourcediff.Line) bool {
	const reach = 4
	changed := false
	for _, line := range slices.Backward(before[max(len(before)-reach, 0):]) {
		changed = changed || line.Mark() != " "
		if condition.MatchString(line.Text) {
			return changed
		}
	}
	return false
}

// printed reports whether a clue names the line, as an assertion does, or has a part of one of its strings.
func printed(name string, line sourcediff.Line, clues []string) bool {
	parts := []string{
		fmt.Sprintf("%s:%d:", path.Base(name), line.Old), fmt.Sprintf(`%s", line %d,`, path.Base(name), line.Old),
	}
	for _, literal := range stringLiteral.FindAllString(line.Text[:min(len(line.Text), maxSearchedLine)], -1) {
		parts = append(parts, notPrinted.Split(literal, -1)...)
	}
	return slices.ContainsFunc(parts, func(part string) bool {
		part = strings.TrimSpace(part)
		return len(part) >= leastPrinted &&
			slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(clue, part) })
	})
}

func withoutComment(line string) string {
	marks := []string{"//", "/*", "#"}
	if directive.MatchString(line) {
		marks = marks[:2]
	}
	for _, mark := range marks {
		line, _, _ = strings.Cut(line, mark)
	}
	return line
}
