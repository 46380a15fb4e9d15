package sweep

import (
	"maps"
	"slices"
	"strings"

	"gpurepro/internal/manifestedit"
	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// Original is the value of a step that runs the repro unchanged. It is not a point.
const Original = ""

// A Variant is what runs at one point.
type Variant struct {
	Repro  *repro.Repro // the original itself, with its hash, unless a package is varied
	Values repro.Values
	// Toolkit, if set, is the version of CUDA to build with, such as 12.4.
	Toolkit string
	Label   string // such as "pocl 5.0"
}

// Variant makes what runs at a value, from the original repro and its values.
func (p Plan) Variant(r *repro.Repro, values repro.Values, value string) (Variant, error) {
	if p.AnyPatch && value != Original {
		value = pkgspec.Minor(value)
	}
	variant := Variant{Repro: r, Values: repro.Values{}, Label: p.Label(value)}
	maps.Copy(variant.Values, values)
	var err error
	switch {
	case value == Original:
	case p.Kind.IsParam():
		variant.Values[p.Name] = value
	case p.Kind == Toolkit:
		variant.Toolkit = value
	default:
		variant.Repro, err = p.withVersion(r, value)
	}
	return variant, err
}

// Packages lists what the variant's cases install, each set once.
func (v Variant) Packages() []repro.Packages {
	var all []repro.Packages
	for _, c := range v.Repro.Cases {
		if !c.Packages.IsZero() && !slices.ContainsFunc(all, c.Packages.Equal) {
			all = append(all, c.Packages)
		}
	}
	return all
}

// withVersion sets the package at the top level, which reaches every case that does not set it itself.
func (p Plan) withVersion(r *repro.Repro, version string) (*repro.Repro, error) {
	source := p.Kind.Source()
	manifest := manifestedit.New(r.Files[repro.ManifestName])
	specs := manifest.Top().Texts(string(source))
	spec, _ := findSpec(r, source, p.Name)
	at := slices.IndexFunc(specs, isNamed(source, p.Name))
	if at < 0 {
		at = len(specs)
	} else {
		spec = strings.TrimSpace(specs[at])
	}
	specs = slices.DeleteFunc(specs, isNamed(source, p.Name))
	manifest.Top().Set(string(source), slices.Insert(specs, at, source.WithVersion(spec, version)))
	text, err := manifest.Text()
	if err != nil {
		return nil, err
	}
	files := maps.Clone(r.Files)
	files[repro.ManifestName] = text
	return repro.Load(files)
}

// variedCase finds the first bug case that the sweep changes.
func (p Plan) variedCase(r *repro.Repro) (repro.Case, bool) {
	manifest := manifestedit.New(r.Files[repro.ManifestName])
	source := p.Kind.Source()
	for _, c := range r.Cases {
		setsItself := source != "" && slices.Contains(manifest.Cases(), c.Name) &&
			slices.ContainsFunc(manifest.Case(c.Name).Texts(string(source)), isNamed(source, p.Name))
		if isJudgedBug(c) && !setsItself {
			return c, true
		}
	}
	return repro.Case{}, false
}

// findSpec gives the first case's spec of a package, or else the name alone.
func findSpec(r *repro.Repro, source pkgspec.Source, name string) (spec string, found bool) {
	for _, c := range r.Cases {
		specs := specsOf(c, source)
		if i := slices.IndexFunc(specs, isNamed(source, name)); i >= 0 {
			return specs[i], true
		}
	}
	return name, false
}

func isNamed(source pkgspec.Source, name string) func(spec string) bool {
	return func(spec string) bool { return source.Name(strings.TrimSpace(spec)) == source.Name(name) }
}
