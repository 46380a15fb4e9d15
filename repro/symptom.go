package repro

import (
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/words"
)

// A Symptom is what the bug looks like. Every condition that is set must hold.
type Symptom struct {
	Output     string   `json:"output,omitempty"`      // some line of the run command matches
	Exit       string   `json:"exit,omitempty"`        // a status, or "nonzero"
	Signal     string   `json:"signal,omitempty"`      // such as SIGSEGV
	Hang       bool     `json:"hang,omitempty"`        // still running at the timeout
	BuildError string   `json:"build_error,omitempty"` // the build fails, and some line matches
	Metrics    []Metric `json:"metrics,omitempty"`
	Differs    *Differs `json:"differs,omitempty"`

	Crash  bool      `json:"crash,omitempty"` // the program ends with a signal that IsCrash
	Memory *Memory   `json:"memory,omitempty"`
	Any    []Symptom `json:"any,omitempty"` // one of these holds; they have no Any of their own
}

var crashSignals = []string{"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS"}

// IsCrash reports whether a signal comes from a fault of the program's own.
func IsCrash(signal string) bool { return slices.Contains(crashSignals, signal) }

// declaresEnding reports whether the symptom itself, leaving out its alternatives, says how the program ends.
func (s Symptom) declaresEnding() bool { return s.Exit != "" || s.Signal != "" || s.Hang || s.Crash }

func (s Symptom) hasFigures() bool { return len(s.Metrics) > 0 || s.Differs != nil || s.Memory != nil }

// needsRun reports whether the symptom itself has a condition on the run command.
func (s Symptom) needsRun() bool { return s.Output != "" || s.declaresEnding() || s.hasFigures() }

// A Metric bounds the number in the first group of the last line that matches.
type Metric struct {
	Pattern    string `json:"pattern"`
	Above      string `json:"above,omitempty"` // a number or "$param"
	Below      string `json:"below,omitempty"`
	RelativeTo string `json:"relative_to,omitempty"` // a case whose median divides the figure
}

// Differs holds when the text in the first group is not what another case printed.
type Differs struct {
	Pattern string `json:"pattern"`
	From    string `json:"from"`
	// Tolerance, if set, has the texts compared as numbers, which may differ by this part of From's.
	Tolerance string `json:"tolerance,omitempty"`
}

// Describe says each condition in words.
func (s Symptom) Describe() []string {
	var conditions []string
	add := func(set bool, format string, args ...any) {
		if set {
			conditions = append(conditions, fmt.Sprintf(format, args...))
		}
	}
	add(s.BuildError != "", "the build fails with a line that matches /%s/", s.BuildError)
	add(s.Output != "", "a line matches /%s/", s.Output)
	add(s.Exit != "", "the exit status is %s", s.Exit)
	add(s.Signal != "", "the program ends with %s", s.Signal)
	add(s.Hang, "the program is still running at the timeout")
	add(s.Crash, "the program crashes")
	for _, m := range s.Metrics {
		bounds := m.bounds(func(bound string) string { return bound })
		add(m.RelativeTo == "", "the figure in /%s/ is %s", m.Pattern, bounds)
		add(m.RelativeTo != "", "the figure in /%s/ is %s times that of %s", m.Pattern, bounds, m.RelativeTo)
	}
	if d := s.Differs; d != nil {
		add(d.Tolerance == "", "the text in /%s/ is not what %s printed", d.Pattern, d.From)
		add(d.Tolerance != "", "the figure in /%s/ differs from that of %s by more than %s of it",
			d.Pattern, d.From, d.Tolerance)
	}
	if m := s.Memory; m != nil {
		add(m.RelativeTo == "", "the peak %s is above %s", m.Of.Describe(), m.Above)
		add(m.RelativeTo != "", "the peak %s is above %s times that of %s", m.Of.Describe(), m.Above, m.RelativeTo)
	}
	var alternatives []string
	for _, alternative := range s.Any {
		alternatives = append(alternatives, words.List(alternative.Describe()))
	}
	add(len(alternatives) == 1, "%s", strings.Join(alternatives, ""))
	add(len(alternatives) > 1, "either %s", strings.Join(alternatives, ", or "))
	return conditions
}

func (m Metric) bounds(spell func(string) string) string {
	var bounds []string
	if m.Above != "" {
		bounds = append(bounds, "above "+spell(m.Above))
	}
	if m.Below != "" {
		bounds = append(bounds, "below "+spell(m.Below))
	}
	return words.List(bounds)
}
