package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"gpurepro/internal/details"
	"gpurepro/internal/stackview"
	"gpurepro/internal/suspects"
	"gpurepro/repro"
)

// maxSoftware is how many names the line of software has. The JSON has all.
const maxSoftware = 12

func printResult(to io.Writer, result repro.Result) {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	defer w.Flush()
	row := func(cells ...string) {
		for i := range cells {
			cells[i] = printable(cells[i])
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	if len(result.Cases) > 0 && len(result.Cases[0].Attempts) > 0 {
		row("CASE", "ROLE", "OUTCOME", "DECIDED BY")
		software := details.Software(result.Cases)
		for _, c := range result.Cases {
			lines := explanation(c)
			if differing := details.Leading(software, c.Name).Differing; len(differing) > 0 {
				lines = append(lines, "Ran on: "+strings.Join(differing, ", "))
			}
			for i, clue := range lines {
				if i == 0 {
					row(c.Name, string(c.Role), outcome(c), clue)
				} else {
					row("", "", "", clue)
				}
			}
		}
		row()
	}
	for _, c := range stackview.Cases(result) {
		row("Stack of " + c.Name + ": " + c.Sentence())
		for _, line := range c.Summary() {
			row("  " + line)
		}
		row()
	}
	if len(result.Code) > 0 {
		for _, line := range codeLines(result) {
			row(line)
		}
		row()
	}
	if len(result.Diagnosis) > 0 {
		row("SUSPECT", "OUTCOME", "FOUND")
		for _, f := range result.Diagnosis {
			row(f.Suspect, string(f.Outcome), f.Describe())
		}
		for _, g := range result.Gathered {
			row(g.Suspect, "gathered", g.Summary)
		}
		row()
	}
	for _, line := range closingLines(result) {
		row(line)
	}
}

func closingLines(result repro.Result) []string {
	var lines []string
	if m := result.Machine; m != nil {
		where := "Machine: " + m.String()
		if !m.Sandboxed {
			where += " · no sandbox"
		}
		if result.Prebuilt {
			where += " · prebuilt programs"
		}
		lines = append(lines, where)
	}
	if software := details.SoftwareLine(details.Software(result.Cases), maxSoftware); software != "" {
		lines = append(lines, "Software: "+software)
	}
	for _, note := range result.Notes {
		lines = append(lines, "Note: "+note)
	}
	if result.Conclusion != "" {
		lines = append(lines, "Diagnosis: "+result.Conclusion)
	}
	for _, f := range result.Diagnosis {
		if f.Outcome == repro.Clean && result.Diagnosis[0].Shown > 0 {
			lines = append(lines, "  "+f.Suspect+": "+suspects.Named(f.Suspect).Meaning)
		}
	}
	if result.Verdict == "" {
		return append(lines, fmt.Sprintf("No verdict (%s). %s", result.State, result.Reason))
	}
	lines = append(lines, fmt.Sprintf("Verdict: %s. %s", result.Verdict, result.Reason))
	for _, warning := range result.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	return lines
}

func outcome(c repro.CaseResult) string {
	text := cmp.Or(string(c.Outcome), "not run")
	if c.Shown > 0 && len(c.Attempts) > 1 {
		text += fmt.Sprintf(" in %d of %d", c.Shown, len(c.Attempts))
	}
	if c.Works {
		text += " (works)"
	}
	if c.TracedDiffers && c.Traced != nil {
		text += fmt.Sprintf(" (%s when traced)", c.Traced.Outcome)
	}
	return text
}

// explanation lists what decided a case, and its details. It has at least one line, so that every case gets a row.
func explanation(c repro.CaseResult) []string {
	attempt, _ := c.Deciding()
	var lines []string
	for _, clue := range attempt.Clues {
		if clue.Text != "" && clue.Remark != "" {
			clue.Remark = " (" + clue.Remark + ")"
		}
		lines = append(lines, clue.Text+clue.Remark)
	}
	for _, detail := range details.Of(c) {
		lines = append(lines, detail.Name+": "+detail.Value)
	}
	if len(lines) == 0 {
		return []string{"-"}
	}
	return lines
}

// printable keeps a program's output from driving the terminal, or breaking the table.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
