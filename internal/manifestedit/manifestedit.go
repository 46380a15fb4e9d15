// Package manifestedit changes a manifest's text, and keeps its comments and layout however its TOML
// is written. It checks only the TOML: load the result to learn whether it is still a valid manifest.
package manifestedit

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2"

	"gpurepro/internal/tidy"
	"gpurepro/repro"
)

// A Manifest is being edited. After the first error its edits do nothing, and Text returns that error.
type Manifest struct {
	text   string
	values map[string]any
	parts  []part
	err    error
}

// New starts from a manifest's text, which it never changes in place.
func New(text []byte) *Manifest {
	text, _ = tidy.Code(repro.ManifestName, text)
	m := &Manifest{}
	m.read(string(text))
	return m
}

// Text returns the manifest with the edits made so far.
func (m *Manifest) Text() ([]byte, error) { return []byte(m.text), m.err }

func (m *Manifest) read(text string) {
	if m.err != nil {
		return
	}
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		m.fail(fmt.Errorf("editing %s: %w", repro.ManifestName, err))
		return
	}
	m.text, m.values, m.parts = text, values, findParts(text)
}

func (m *Manifest) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

// A Table is the top level of a manifest, or one of its cases. Ask for it again after removing cases.
type Table struct {
	manifest *Manifest
	path     keyPath
	values   func() map[string]any
}

// Top is the top level.
func (m *Manifest) Top() Table {
	return Table{manifest: m, values: func() map[string]any { return m.values }}
}

// Cases names the cases that are written out, and so leaves out a default case that is only implied.
func (m *Manifest) Cases() []string {
	var names []string
	for i := range m.caseList() {
		name, _ := m.caseValues(i)["name"].(string)
		names = append(names, name)
	}
	return names
}

// Case is one of Cases. Any other name is an error.
func (m *Manifest) Case(name string) Table {
	i := slices.Index(m.Cases(), name)
	if i < 0 {
		m.fail(fmt.Errorf("%s has no [[case]] named %q", repro.ManifestName, name))
	}
	path := keyPath{"case", strconv.Itoa(i)}
	return Table{manifest: m, path: path, values: func() map[string]any { return m.caseValues(i) }}
}

func (m *Manifest) caseList() []any {
	list, _ := m.values["case"].([]any)
	return list
}

func (m *Manifest) caseValues(i int) (values map[string]any) {
	if list := m.caseList(); i >= 0 && i < len(list) {
		values, _ = list[i].(map[string]any)
	}
	return values
}

// Get returns the table's own value for a key, in a form that Set takes, or nil.
func (t Table) Get(key string) any { return t.values()[key] }

// Has reports whether the table itself sets a key.
func (t Table) Has(key string) bool { return t.Get(key) != nil }

// Texts returns the table's own list of strings, without what a case inherits.
func (t Table) Texts(key string) (texts []string) {
	list, _ := t.Get(key).([]any)
	for _, item := range list {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// Set gives a key a value, which is a string, number, bool, or a slice or map of those.
func (t Table) Set(key string, value any) { t.manifest.set(t.path.with(key), value) }

// Remove takes out a key, if it is there.
func (t Table) Remove(key string) { t.manifest.remove(t.path.with(key).contains) }

// Position is the line and byte column, both from 1, of the last character of a key's value.
// Both are 0 for a key that the table does not set with an equals sign.
func (t Table) Position(key string) (line, column int) {
	p, found := t.manifest.find(t.path.with(key))
	if !found || p.kind == section {
		return 0, 0
	}
	return position(t.manifest.text, p.end-1)
}

// SetDefault changes a parameter's default, and keeps its type.
func (m *Manifest) SetDefault(p repro.Param, value string) {
	var typed any = value
	if p.Choices == nil {
		number, err := strconv.ParseFloat(value, 64)
		m.fail(err)
		typed = number
		if p.Whole && number == float64(int64(number)) {
			typed = int64(number)
		}
	}
	m.set(keyPath{"params", p.Name, "default"}, typed)
}

// AddCase adds a case after the others. Give it its commands through the table that comes back.
func (m *Manifest) AddCase(name string, role repro.Role) Table {
	namePair := "name = " + m.format(name)
	if list, found := m.find(keyPath{"case"}); found && list.kind == pair {
		m.appendInline(list, "{ "+namePair+" }")
	} else {
		m.insertSection(len(m.text), "[[case]]\n"+namePair+"\n")
	}
	added := m.Case(name)
	added.Set("role", string(role))
	return added
}

// RemoveCases takes out cases, with the comments that stand right above them.
func (m *Manifest) RemoveCases(names ...string) {
	var paths []keyPath
	for _, name := range names {
		paths = append(paths, m.Case(name).path)
	}
	m.remove(func(path keyPath) bool {
		return slices.ContainsFunc(paths, func(removed keyPath) bool { return removed.contains(path) })
	})
}
