package repro

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gpurepro/internal/deletion"
	"gpurepro/internal/words"
)

// A Cut is a candidate of a shrink, told by how it differs from the original. So a large input file costs nothing.
type Cut struct {
	Edited  Files    `json:"edited,omitempty"` // what is left of each file that changed
	Deleted []string `json:"deleted,omitempty"`
	Lowered Values   `json:"lowered,omitempty"`
}

// NewCut compares a candidate with its original. The candidate's files may leave out the manifest.
// It returns nil if nothing differs.
func NewCut(original *Repro, originalValues Values, files Files, values Values) *Cut {
	cut := Cut{Edited: Files{}, Lowered: Values{}}
	for name, content := range files {
		if was, had := original.Files[name]; !had || !bytes.Equal(was, content) {
			cut.Edited[name] = content
		}
	}
	for _, name := range original.Sources().Names() {
		if _, kept := files[name]; !kept {
			cut.Deleted = append(cut.Deleted, name)
		}
	}
	for name, value := range values {
		if value != originalValues[name] {
			cut.Lowered[name] = value
		}
	}
	if cut.empty() {
		return nil
	}
	return &cut
}

func (c *Cut) empty() bool { return len(c.Edited)+len(c.Deleted)+len(c.Lowered) == 0 }

// Apply gives the candidate, from the original's files and values.
func (c *Cut) Apply(files Files, values Values) (Files, Values) {
	smaller, lowered := maps.Clone(files), Values{}
	maps.Copy(smaller, c.Edited)
	for _, name := range c.Deleted {
		delete(smaller, name)
	}
	maps.Copy(lowered, values)
	maps.Copy(lowered, c.Lowered)
	return smaller, lowered
}

// Check refuses a cut that does more than delete from the sources and lower number parameters.
func (c *Cut) Check(original *Repro, values Values) error {
	if c.empty() {
		return errors.New("the smaller repro is the original")
	}
	sources := original.Sources()
	for _, name := range slices.Concat(c.Edited.Names(), c.Deleted) {
		if err := c.checkFile(name, sources); err != nil {
			return fmt.Errorf("the smaller repro is no deletion: %q %w", words.Clip(name, 80), err)
		}
		delete(sources, name) // so that none is named twice
	}
	if _, err := original.Resolve(c.Lowered); err != nil {
		return fmt.Errorf("the smaller repro has a bad parameter: %w", err)
	}
	for _, p := range original.Params {
		text, changed := c.Lowered[p.Name]
		is, _ := parseNumber(text)
		was, _ := parseNumber(values[p.Name])
		if changed && (p.Choices != nil || is >= was) {
			return fmt.Errorf("the smaller repro changes %s, and may only lower a number", p.Name)
		}
	}
	return nil
}

func (c *Cut) checkFile(name string, sources Files) error {
	was, isSource := sources[name]
	is, edited := c.Edited[name]
	switch {
	case !isSource:
		return errors.New("is not one of the original's sources")
	case edited && (!IsText(was) || !IsText(is)):
		return errors.New("is not text, and so must stay whole or go")
	case edited && len(is) >= len(was):
		return errors.New("is no shorter than the original")
	}
	return deletion.Check(was, is)
}

// Lines counts the lines of the sources that are text. The manifest is no source.
func (f Files) Lines() int {
	count := 0
	for name, content := range f {
		if name != ManifestName && IsText(content) {
			for range bytes.Lines(content) {
				count++
			}
		}
	}
	return count
}
