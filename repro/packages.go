package repro

import (
	"slices"
	"strings"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/words"
)

// maxPackages bounds each list of a case. What those packages depend on is not counted.
const maxPackages = 100

// Packages are what is installed for a case.
type Packages struct {
	Conda []string `json:"packages,omitempty"` // conda-forge match specs
	Pip   []string `json:"pip,omitempty"`      // PyPI requirements
}

// IsZero reports whether nothing is to be installed.
func (p Packages) IsZero() bool { return len(p.Conda)+len(p.Pip) == 0 }

// Equal reports whether both ask for the same specs, in any order.
func (p Packages) Equal(other Packages) bool {
	same := func(a, b []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	return same(p.Conda, other.Conda) && same(p.Pip, other.Pip)
}

// Names lists the packages by name alone.
func (p Packages) Names() []string {
	return append(convertAll(p.Conda, pkgspec.Conda.Name), convertAll(p.Pip, pkgspec.Pip.Name)...)
}

// HasPackages reports whether some case runs only after an install.
func (r *Repro) HasPackages() bool {
	return slices.ContainsFunc(r.Cases, func(c Case) bool { return !c.Packages.IsZero() })
}

func parsePackages(t table, inherited Packages) Packages {
	return Packages{
		Conda: parseSpecs(t, pkgspec.Conda, inherited.Conda),
		Pip:   parseSpecs(t, pkgspec.Pip, inherited.Pip),
	}
}

// parseSpecs replaces the inherited specs that have one of the table's names, and keeps the rest.
func parseSpecs(t table, source pkgspec.Source, inherited []string) []string {
	key := string(source)
	own := t.texts(key)
	if len(own) > maxPackages {
		t.fail(key, "has %d packages, and the limit is %d; name only those that the code imports",
			len(own), maxPackages)
		return nil
	}
	for i := range own {
		own[i] = strings.TrimSpace(own[i])
		if err := source.Check(own[i]); err != nil {
			t.failItem(key, i, "%q %v", words.Clip(own[i], 80), err)
		}
	}
	names := convertAll(own, source.Name)
	kept := slices.DeleteFunc(slices.Clone(inherited), func(spec string) bool {
		return slices.Contains(names, source.Name(spec))
	})
	return append(kept, own...)
}
