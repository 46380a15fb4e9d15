package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"gpurepro/internal/manifestedit"
	"gpurepro/internal/words"
	"gpurepro/repro"
	"gpurepro/repro/presets"
)

// variantFlags change the manifest itself, so that a saved result holds the repro that really ran.
type variantFlags struct {
	Repeat count    `placeholder:"N" help:"Make this many attempts of each case."`
	Case   []string `placeholder:"NAME" sep:"none" help:"Run only this case, and those that it is compared with."`
}

// maxVariantTitle leaves room, within the limit on titles, to say how a variant differs.
const maxVariantTitle = 120

// variant returns the repro that the flags ask for, and tells the user what follows from them.
func (f variantFlags) variant(original *repro.Repro, limits repro.Limits, notes io.Writer) (*repro.Repro, error) {
	if int(f.Repeat) > limits.Repeat {
		message := fmt.Sprintf("%d is over the limit of %d attempts, which --max-repeat raises",
			f.Repeat, limits.Repeat)
		return nil, &repro.Problem{Key: "--repeat", Message: message}
	}
	manifest := manifestedit.New(original.Files[repro.ManifestName])
	kept, err := f.keptCases(original, manifest, notes)
	if err != nil {
		return nil, err
	}
	var changes []string
	if len(kept) < len(original.Cases) {
		keepOnly(manifest, kept)
		changes = append(changes, "only "+words.Clip(words.List(caseNames(kept)), 40))
	}
	if f.Repeat > 0 && slices.ContainsFunc(kept, func(c repro.Case) bool { return c.Repeat != int(f.Repeat) }) {
		manifest.Top().Set("repeat", f.Repeat)
		for _, name := range manifest.Cases() {
			manifest.Case(name).Remove("repeat")
		}
		changes = append(changes, fmt.Sprint("repeat = ", f.Repeat))
	}
	if len(changes) == 0 {
		return original, nil
	}
	if _, isPreset := presets.WithHash(original.Hash); isPreset {
		fmt.Fprintln(notes, "This variant is no longer the preset, so its result does not count towards the preset's.")
	}
	title := fmt.Sprintf("%s (%s)", words.Clip(original.Title, maxVariantTitle), words.List(changes))
	manifest.Top().Set("title", title)
	files := maps.Clone(original.Files)
	files[repro.ManifestName], err = manifest.Text()
	if err != nil {
		return nil, err
	}
	return limits.Admit(files)
}

// keptCases are those that were named, and all others that their verdict needs.
func (f variantFlags) keptCases(r *repro.Repro, m *manifestedit.Manifest, notes io.Writer) ([]repro.Case, error) {
	if len(f.Case) == 0 {
		return r.Cases, nil
	}
	for _, name := range f.Case {
		if _, known := r.Case(name); !known {
			message := "unknown case; " + words.DidYouMean(name, caseNames(r.Cases))
			return nil, &repro.Problem{Key: "--case " + words.Clip(name, 80), Message: message}
		}
	}
	kept := withReferences(r, m, f.Case)
	if !slices.ContainsFunc(kept, isBug) {
		bugs := caseNames(casesWhere(r.Cases, isBug))
		fmt.Fprintf(notes, "A verdict needs a bug case, so this also runs %s.\n", words.List(bugs))
		kept = withReferences(r, m, slices.Concat(f.Case, bugs))
	}
	return kept, nil
}

// withReferences adds the cases that the named ones are compared with, and theirs in turn. A control
// with no symptom of its own takes those of the bug cases that stay, and so needs no more than they do.
func withReferences(r *repro.Repro, m *manifestedit.Manifest, names []string) []repro.Case {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		c, _ := r.Case(names[i])
		for _, other := range c.References() {
			if !slices.Contains(names, other) && (isBug(c) || m.Case(c.Name).Has("symptom")) {
				names = append(names, other)
			}
		}
	}
	return casesWhere(r.Cases, func(c repro.Case) bool { return slices.Contains(names, c.Name) })
}

func keepOnly(m *manifestedit.Manifest, kept []repro.Case) {
	names := caseNames(kept)
	m.RemoveCases(slices.DeleteFunc(m.Cases(), func(name string) bool { return slices.Contains(names, name) })...)
	usesSharedSymptom := func(c repro.Case) bool {
		return isBug(c) && (!slices.Contains(m.Cases(), c.Name) || !m.Case(c.Name).Has("symptom"))
	}
	if !slices.ContainsFunc(kept, usesSharedSymptom) {
		m.Top().Remove("symptom") // It may name a case that is gone.
	}
}

func isBug(c repro.Case) bool { return c.Role == repro.Bug }

func casesWhere(cases []repro.Case, wanted func(repro.Case) bool) []repro.Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c repro.Case) bool { return !wanted(c) })
}

func caseNames(cases []repro.Case) (names []string) {
	for _, c := range cases {
		names = append(names, c.Name)
	}
	return names
}
