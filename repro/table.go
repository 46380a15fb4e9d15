package repro

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"gpurepro/internal/tidy"
	"gpurepro/internal/words"
)

// A table is a TOML table that knows where its keys stand, so that every complaint has a line.
// After the first problem its getters go on returning zero values, and callers check once.
type table struct {
	path   string // such as "case.1.symptom"
	values map[string]any
	doc    *document
}

type document struct {
	lines    map[string]int
	problem  error
	features []Feature // those that the manifest uses
}

func (d *document) use(f Feature) {
	if !slices.Contains(d.features, f) {
		d.features = append(d.features, f)
	}
}

func parseTable(text []byte) (table, error) {
	root := table{doc: &document{}}
	if err := toml.Unmarshal(text, &root.values); err != nil {
		problem := &Problem{File: ManifestName, Message: strings.TrimPrefix(err.Error(), "toml: ")}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			problem.Line, _ = syntax.Position()
		}
		if strings.HasPrefix(problem.Message, "invalid escape") {
			problem.Message += "; put a pattern in 'single quotes', where a backslash is just a backslash"
		}
		return root, explainPaste(problem, text)
	}
	root.doc.lines = keyLines(text)
	return root, nil
}

func (t table) has(key string) bool { return t.values[key] != nil }

// keys come in the order in which they were written.
func (t table) keys() []string {
	keys := slices.Sorted(maps.Keys(t.values))
	slices.SortStableFunc(keys, func(a, b string) int { return t.line(a) - t.line(b) })
	return keys
}

func (t table) line(key string) int { return t.doc.lines[join(t.path, key)] }

// fail records a problem with a key, or with the table itself when key is empty.
func (t table) fail(key, format string, args ...any) {
	if t.doc.problem != nil {
		return
	}
	t.doc.problem = &Problem{
		File:    ManifestName,
		Line:    cmp.Or(t.line(key), t.line("")),
		Key:     words.Clip(displayKey(join(t.path, key)), 80),
		Message: fmt.Sprintf(format, args...),
	}
}

// failItem records a problem with one item of a list, which may stand on a line of its own.
func (t table) failItem(key string, index int, format string, args ...any) {
	table{path: join(t.path, key), doc: t.doc}.fail(strconv.Itoa(index), format, args...)
}

func (t table) allow(valid ...string) {
	for _, key := range t.keys() {
		switch {
		case slices.Contains(valid, key):
			if slices.Contains(laterKeys, Feature(key)) {
				t.doc.use(Feature(key))
			}
		case slices.Contains(topKeys, key): // TOML puts a key into whichever table came last
			t.fail(key, "belongs at the top level; move it above the first [table]")
		default:
			t.fail(key, "unknown key; %s", didYouMean(key, valid))
		}
	}
}

func get[T any](t table, key string, fallback T, expected string) T {
	if !t.has(key) {
		return fallback
	}
	value, ok := t.values[key].(T)
	if !ok {
		t.fail(key, "must be %s", expected)
	}
	return value
}

func (t table) text(key, fallback string) string {
	text := get(t, key, fallback, "a string in quotes")
	if strings.ContainsRune(text, 0) {
		t.fail(key, "must not hold a NUL character")
	}
	return text
}

func (t table) flag(key string, fallback bool) bool { return get(t, key, fallback, "true or false") }

func (t table) number(key string) float64 {
	if whole, ok := t.values[key].(int64); ok {
		return float64(whole)
	}
	number := get(t, key, 0.0, "a number")
	if math.IsNaN(number) || math.IsInf(number, 0) {
		t.fail(key, "must be a finite number")
	}
	return number
}

// duration is 0 for a key that is not set.
func (t table) duration(key string) time.Duration {
	const expected = `a time with its unit, in quotes, such as "30s" or "2m"`
	duration, err := time.ParseDuration(strings.ReplaceAll(get(t, key, "", expected), " ", ""))
	if t.has(key) && (err != nil || duration <= 0) {
		t.fail(key, "must be %s", expected)
	}
	return duration
}

func (t table) texts(key string) []string {
	const expected = `a list of strings, such as ["a", "b"]`
	var texts []string
	for _, item := range get[[]any](t, key, nil, expected) {
		text, ok := item.(string)
		if !ok || strings.ContainsRune(text, 0) {
			t.fail(key, "must be %s", expected)
		}
		texts = append(texts, text)
	}
	return texts
}

func (t table) table(key string) table {
	return table{path: join(t.path, key), values: get[map[string]any](t, key, nil, "a table"), doc: t.doc}
}

func (t table) tables(key, expected string) []table {
	var tables []table
	for i, item := range get[[]any](t, key, nil, expected) {
		values, ok := item.(map[string]any)
		if !ok {
			t.fail(key, "must be %s", expected)
		}
		tables = append(tables, table{path: join(t.path, key, strconv.Itoa(i)), values: values, doc: t.doc})
	}
	return tables
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")
}

var listIndex = regexp.MustCompile(`\.\d+\b`)

func displayKey(path string) string { return listIndex.ReplaceAllString(path, "") }

// explainPaste names the paste flaw behind a syntax error, which a parser only calls a bad character.
func explainPaste(problem *Problem, text []byte) error {
	_, flaws := tidy.Repair(text)
	for _, flaw := range flaws {
		if flaw.Line == problem.Line {
			problem.Message += fmt.Sprintf(" (this line has %s, as text pasted from a forum does)", flaw.What)
			break
		}
	}
	return problem
}
