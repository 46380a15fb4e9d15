package repro

import (
	"cmp"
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

var conditionKeys = strings.Fields("output exit signal crash hang build_error metrics differs memory any")

func parseSymptom(t table, known scope) Symptom {
	s := parseConditions(t, known)
	for _, inner := range t.tables("any", "a list such as [{ crash = true }, { hang = true }]") {
		if inner.has("any") {
			inner.fail("any", "cannot stand inside another; put all the alternatives in one list")
		}
		alternative := parseConditions(inner, known)
		checkPossible(inner, alternative, s)
		s.Any = append(s.Any, alternative)
	}
	if t.has("any") && len(s.Any) == 0 {
		t.fail("any", "can never hold, because it is empty")
	}
	checkPossible(t, s, Symptom{})
	return s
}

func parseConditions(t table, known scope) Symptom {
	t.allow(conditionKeys...)
	s := Symptom{
		Output:     parsePattern(t, "output", 0),
		Exit:       parseExit(t),
		Signal:     t.text("signal", ""),
		Crash:      t.flag("crash", false),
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
		s.Differs = parseDiffers(t.table("differs"), known)
	}
	if t.has("memory") {
		s.Memory = parseMemory(t.table("memory"), known)
	}
	return s
}

// checkPossible refuses a symptom that can never hold together with the conditions around it.
func checkPossible(t table, s, outer Symptom) {
	exit, signal := cmp.Or(s.Exit, outer.Exit), cmp.Or(s.Signal, outer.Signal)
	exits, hangs, crashes := exit != "", s.Hang || outer.Hang, s.Crash || outer.Crash
	signalled := signal != "" || crashes
	switch {
	case len(s.Describe()) == 0:
		t.fail("", "is empty; give it one of %s, or remove it", strings.Join(conditionKeys, ", "))
	case cmp.Or(s.BuildError, outer.BuildError) != "" && (s.needsRun() || outer.needsRun()):
		t.fail("build_error", "cannot hold together with another condition, because nothing runs after a failed build")
	case hangs && (exits || signalled), exits && signalled:
		t.fail("", "can never hold: a program ends in only one of exit, signal or crash, and hang")
	case crashes && signal != "" && !IsCrash(signal):
		t.fail("crash", "can never hold, because %s is no crash", signal)
	}
}

func parseDiffers(t table, known scope) *Differs {
	t.allow("pattern", "from", "tolerance")
	d := &Differs{Pattern: parsePattern(t, "pattern", 1), From: known.parseCase(t, "from")}
	if d.Pattern == "" || d.From == "" {
		t.fail("", "needs a pattern, and from with the name of a case")
	}
	if t.has("tolerance") {
		if t.number("tolerance") < 0 {
			t.fail("tolerance", "must not be negative")
		}
		d.Tolerance = strconv.FormatFloat(t.number("tolerance"), 'g', -1, 64)
	}
	return d
}

func parseMemory(t table, known scope) *Memory {
	t.allow("of", "above", "relative_to")
	m := &Memory{Of: MemoryKind(t.text("of", "")), RelativeTo: known.parseCase(t, "relative_to")}
	kinds := []string{string(AddressSpace), string(ResidentMemory), string(GPUMemory)}
	switch {
	case !t.has("of") || !t.has("above"):
		t.fail("", `needs of and above, as in { of = "resident", above = "128MiB" }`)
	case !slices.Contains(kinds, string(m.Of)):
		t.fail("of", "unknown kind of memory; %s", didYouMean(string(m.Of), kinds))
	case m.RelativeTo != "":
		m.Above = known.parseBound(t, "above")
	default:
		const expected = `a size with its unit, in quotes, such as "128MiB"; a plain number needs relative_to`
		m.Above = strings.ReplaceAll(get(t, "above", "", expected), " ", "")
		_, unitless := parseNumber(m.Above)
		// A comma would be read as a thousands separator, so that 1,5GiB came to 15.
		if _, err := ParseSize(m.Above); err != nil || unitless || strings.Contains(m.Above, ",") {
			t.fail("above", "must be %s", expected)
		}
	}
	return m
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
