package manifestedit

import (
	"slices"
	"strconv"

	"gpurepro/repro"
)

// SetSymptom replaces the table's symptom, or gives it one.
func (t Table) SetSymptom(s repro.Symptom) {
	m, path := t.manifest, t.path.with("symptom")
	old, found := m.find(path)
	if found && old.kind == pair || !found && len(t.path) > 0 {
		m.set(path, conditionsOf(s))
		return
	}
	m.remove(func(other keyPath) bool { return path.contains(other) && len(other) > len(path) })
	if !found {
		m.insertSection(m.beforeCases(), "[symptom]\n")
	}
	conditions := conditionsOf(s)
	for _, key := range conditionOrder {
		if value, set := conditions[key]; set {
			m.set(path.with(key), value)
		}
	}
}

// beforeCases is where a new section reads best: above the first [[case]], or else at the end.
func (m *Manifest) beforeCases() int {
	i := slices.IndexFunc(m.parts, func(p part) bool { return p.kind == section && keyPath{"case"}.contains(p.path) })
	if i < 0 {
		return len(m.text)
	}
	return commentsAbove(m.text, m.parts[i])
}

var conditionOrder = []string{
	"build_error", "output", "exit", "signal", "crash", "hang", "any", "metrics", "differs", "memory",
}

// A figure is a metric, a difference or a peak, with its keys in the order in which they read best.
type figure struct {
	Pattern    string `toml:"pattern,omitempty"`
	Of         string `toml:"of,omitempty"`
	Above      any    `toml:"above,omitempty"`
	Below      any    `toml:"below,omitempty"`
	RelativeTo string `toml:"relative_to,omitempty"`
	From       string `toml:"from,omitempty"`
	Tolerance  any    `toml:"tolerance,omitempty"`
}

func conditionsOf(s repro.Symptom) map[string]any {
	conditions := map[string]any{}
	add := func(key string, set bool, value any) {
		if set {
			conditions[key] = value
		}
	}
	add("build_error", s.BuildError != "", s.BuildError)
	add("output", s.Output != "", s.Output)
	add("exit", s.Exit != "", numberOrText(s.Exit))
	add("signal", s.Signal != "", s.Signal)
	add("crash", s.Crash, true)
	add("hang", s.Hang, true)
	var alternatives []map[string]any
	for _, alternative := range s.Any {
		alternatives = append(alternatives, conditionsOf(alternative))
	}
	add("any", len(alternatives) > 0, alternatives)
	var metrics []figure
	for _, m := range s.Metrics {
		metrics = append(metrics, figure{
			Pattern: m.Pattern, Above: numberOrText(m.Above), Below: numberOrText(m.Below), RelativeTo: m.RelativeTo,
		})
	}
	add("metrics", len(metrics) > 0, metrics)
	if d := s.Differs; d != nil {
		conditions["differs"] = figure{Pattern: d.Pattern, From: d.From, Tolerance: numberOrText(d.Tolerance)}
	}
	if m := s.Memory; m != nil {
		conditions["memory"] = figure{Of: string(m.Of), Above: numberOrText(m.Above), RelativeTo: m.RelativeTo}
	}
	return conditions
}

// numberOrText undoes how a symptom keeps its numbers as text. It returns nil for an empty text.
func numberOrText(text string) any {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	if text == "" {
		return nil
	}
	return text
}
