// Package stackview picks and folds a result's stacks for a reader. Its text is a machine's, so callers escape it.
package stackview

import (
	"fmt"
	"slices"
	"strings"

	"gpurepro/repro"
)

// maxWaiting is how many further groups of threads a summary names.
const maxWaiting = 4

// A Case is where one case broke.
type Case struct {
	Name    string
	All     []repro.Stack // the most telling first
	Leading []repro.Stack // the most telling of each kind
}

// Cases lists those that have stacks. The ones that showed the symptom come first.
func Cases(result repro.Result) []Case {
	var shown, others []Case
	for _, of := range result.Cases {
		c := Case{Name: of.Name, All: result.StacksOf(of.Name)}
		for _, s := range c.All {
			if !slices.ContainsFunc(c.Leading, func(other repro.Stack) bool { return other.Kind == s.Kind }) {
				c.Leading = append(c.Leading, s)
			}
		}
		switch {
		case len(c.All) == 0:
		case of.Outcome == repro.Symptomatic:
			shown = append(shown, c)
		default:
			others = append(others, c)
		}
	}
	return append(shown, others...)
}

// Sentence is the answer in one line.
func (c Case) Sentence() string { return c.All[0].Sentence() }

// Waiting says, for a hang, where the threads wait that are not among the leading ones.
func (c Case) Waiting() []string {
	if c.All[0].Fault != "" {
		return nil
	}
	var lines []string
	seen := map[repro.StackKind]bool{}
	for _, s := range c.All {
		if seen[s.Kind] {
			lines = append(lines, Title(s)+": "+s.Place())
		}
		seen[s.Kind] = true
	}
	if len(lines) > maxWaiting+1 {
		return append(lines[:maxWaiting], fmt.Sprintf("Other threads wait in %d more places.", len(lines)-maxWaiting))
	}
	return lines
}

// Title says whose stack it is, as in "12 host threads of main".
func Title(s repro.Stack) string {
	kind := map[repro.StackKind]string{repro.HostStack: "Host", repro.DeviceStack: "GPU", repro.PythonStack: "Python"}
	title := kind[s.Kind] + " thread"
	if s.Threads > 1 {
		title = fmt.Sprintf("%d %ss", s.Threads, strings.Replace(title, "Host", "host", 1))
	}
	add := func(label, value string) {
		if value != "" {
			title += label + value
		}
	}
	if s.Kernel == "" {
		add(" of ", s.Process)
	}
	add(" of kernel ", s.Kernel)
	add(", block ", s.Block)
	add(", thread ", s.Thread)
	add(" · ", s.Fault)
	return title
}

// Summary has the leading stacks in brief, and then where other threads wait.
func (c Case) Summary() []string {
	var lines []string
	for _, s := range c.Leading {
		lines = append(lines, Lines(s, Brief(s))...)
	}
	return append(lines, c.Waiting()...)
}

// Lines gives a stack's title, and its rows indented.
func Lines(s repro.Stack, rows []Row) []string {
	lines := []string{Title(s)}
	for _, row := range rows {
		lines = append(lines, "  "+row.String())
	}
	return lines
}
