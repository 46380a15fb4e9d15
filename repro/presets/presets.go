// Package presets holds the repros that ship inside the binary. Each is a folder here, and no Go
// code knows one by name.
package presets

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"gpurepro/repro"
)

//go:embed */*
var folders embed.FS

// A Preset is a built-in repro.
type Preset struct {
	Name string
	*repro.Repro
}

// All returns the presets in order of name.
func All() []Preset { return slices.Clone(loaded()) }

var loaded = sync.OnceValue(func() []Preset {
	var all []Preset
	for _, manifest := range must(fs.Glob(folders, "*/"+repro.ManifestName)) {
		name := path.Dir(manifest)
		files := must(repro.DefaultLimits().ReadFolder(must(fs.Sub(folders, name))))
		all = append(all, Preset{Name: name, Repro: must(repro.DefaultLimits().Admit(files))})
	}
	return all
})

// The folders are fixed at build time, and a test loads them all.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Named finds a preset, or returns a *repro.Problem that lists those there are.
func Named(name string) (Preset, error) {
	var names []string
	for _, p := range All() {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	message := fmt.Sprintf("there is no preset %.80q; choose from %s", name, strings.Join(names, ", "))
	return Preset{}, &repro.Problem{Message: message}
}

// WithHash finds the preset that runs exactly as the repro with that hash does.
func WithHash(hash string) (Preset, bool) {
	for _, p := range All() {
		if p.Hash == hash {
			return p, true
		}
	}
	return Preset{}, false
}
