package repro

import (
	"slices"
	"strconv"
	"strings"

	"gpurepro/internal/pattern"
)

// scope is what a symptom may refer to.
type scope struct {
	params []Param
	cases  []string
}

var signals = strings.Fields(`SIGSEGV SIGABRT SIGBUS SIGFPE SIGILL SIGKILL SIGTERM SIGINT SIGQUIT SIGHUP SIGPIPE
	SIGTRAP SIGSYS SIGALRM SIGUSR1 SIGUSR2 SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGIO SIGPWR SIGSTKFLT`)

func parseSymptom(t table, known scope) Symptom {
	t.allow("output", "exit", "signal", "hang", "build_error", "metrics", "differs")
	s := Symptom{
		Output:     parsePattern(t, "output", 0),
		Exit:       parseExit(t),
		Signal:     t.text("signal", ""),
		Hang:       t.flag("hang", false),
		BuildError: parsePattern(t, "build_error", 0),
	}
	if t.has("signal") && !slices.Contains(signals, s.Signal) {
		t.fail("signal", "unknown signal; %s", didYouMean(s.Signal, signals))
	}
	for _, metric := range t.tables("metrics", `a list such as [{ pattern = 'ms=(\S+)', above = 5 }]`) {
		s.Metrics = append(s.Metrics, parseMetric(metric, known))
	}
	if t.has("differs") {
		differs := t.table("differs")
		differs.allow("pattern", "from")
		s.Differs = &Differs{Pattern: parsePattern(differs, "pattern", 1), From: known.parseCase(differs, "from")}
		if s.Differs.Pattern == "" || s.Differs.From == "" {
			differs.fail("", "needs a pattern, and from with the name of a case")
		}
	}
	switch conditions := len(s.Describe()); {
	case conditions == 0:
		t.fail("", "is empty; give it output, exit, signal, hang, build_error, metrics or differs, or remove it")
	case s.BuildError != "" && conditions > 1:
		t.fail("build_error", "cannot hold together with another condition, because nothing runs after a failed build")
	case s.Hang && (s.Exit != "" || s.Signal != "") || s.Exit != "" && s.Signal != "":
		t.fail("", "can never hold: a program ends in only one of exit, signal and hang")
	}
	return s
}

func parsePattern(t table, key string, groups int) string {
	text := t.text(key, "")
	if err := pattern.Check(text, groups); t.has(key) && err != nil {
		t.fail(key, "%v", err)
	}
	return text
}

func parseExit(t table) string {
	if status, ok := t.values["exit"].(int64); ok && status >= 0 && status <= 255 {
		return strconv.FormatInt(status, 10)
	}
	if t.has("exit") && t.values["exit"] != "nonzero" {
		t.fail("exit", `must be a status from 0 to 255, or "nonzero"`)
	}
	return t.text("exit", "")
}

func parseMetric(t table, known scope) Metric {
	t.allow("pattern", "above", "below", "relative_to")
	m := Metric{
		Pattern:    parsePattern(t, "pattern", 1),
		Above:      known.parseBound(t, "above"),
		Below:      known.parseBound(t, "below"),
		RelativeTo: known.parseCase(t, "relative_to"),
	}
	if m.Pattern == "" || m.Above == "" && m.Below == "" {
		t.fail("", "each metric needs a pattern, and above or below")
	}
	above, fixedAbove := parseNumber(m.Above)
	below, fixedBelow := parseNumber(m.Below)
	if fixedAbove && fixedBelow && above >= below {
		t.fail("above", "can never hold: no figure is both above %s and below %s", m.Above, m.Below)
	}
	return m
}

func (s scope) parseBound(t table, key string) string {
	if !t.has(key) {
		return ""
	}
	reference, isText := t.values[key].(string)
	if !isText {
		return formatNumber(t.number(key))
	}
	var numeric []string
	for _, p := range s.params {
		if !slices.ContainsFunc(p.Choices, func(choice string) bool { _, ok := parseNumber(choice); return !ok }) {
			numeric = append(numeric, "$"+p.Name)
		}
	}
	if !slices.Contains(numeric, reference) {
		t.fail(key, `must be a number without quotes, or "$NAME" of a numeric parameter; %s`,
			didYouMean(reference, numeric))
	}
	return reference
}

func (s scope) parseCase(t table, key string) string {
	name := t.text(key, "")
	if t.has(key) && !slices.Contains(s.cases, name) {
		t.fail(key, "unknown case; %s", didYouMean(name, s.cases))
	}
	return name
}
