package propose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// nameFiles gives each file a name of its own, and takes it from a fragment, such as "then I changed this line".
func nameFiles(files []*pastedFile, said commands) {
	// Whole programs choose first, so that the parts can take the names by which those refer to them.
	ordered := slices.Concat(
		keep(files, (*pastedFile).isProgram), keep(files, func(f *pastedFile) bool { return !f.isProgram() }))
	var stated []string
	for _, f := range files {
		stated = append(stated, f.name)
	}
	var named []*pastedFile
	for _, f := range ordered {
		free := func(name string) bool { return !isTaken(named, name) && !slices.Contains(stated, name) }
		name := cmp.Or(f.name, first(keep(f.wantedNames(named, said), free)))
		if f.isFragment(named) && (name == "" || isTaken(named, name)) {
			f.name = ""
			continue
		}
		base := cmp.Or(name, f.language)
		f.name = base
		for n := 2; isTaken(named, f.name) || name == "" && !free(f.name); n++ {
			f.name = fmt.Sprint(strings.TrimSuffix(base, path.Ext(base)), n, path.Ext(base))
		}
		named = append(named, f)
	}
}

func isTaken(named []*pastedFile, name string) bool {
	return slices.ContainsFunc(named, func(f *pastedFile) bool { return f.name == name })
}

func (f *pastedFile) isProgram() bool {
	return f.code.hasMain() || f.language == pythonName && matches(importClue, f.text)
}

// wantedNames lists the names by which the post's commands or its other files may mean this one.
func (f *pastedFile) wantedNames(named []*pastedFile, said commands) []string {
	var included, opened, given []string
	for _, other := range named {
		included = append(included, captures(`^\s*#\s*include\s*"(`+fileName+`)"`, other.code.bare)...)
		opened = append(opened, captures(`["'](\w[\w-]{0,80}\.cl)["']`, other.text)...)
	}
	for _, c := range said {
		given = append(given, keep(c.words, func(word string) bool { return matches(`\A`+fileName+`\z`, word) })...)
	}
	switch {
	case f.language == kernelName:
		return opened
	case f.language == pythonName && f.isProgram():
		return keep(given, func(name string) bool { return hasExtension(name, ".py") })
	case !isC(f.language) || f.repeats(named) && !f.isProgram():
		return nil
	case f.isProgram():
		return keep(given, isSource)
	}
	// Code with no functions of its own is a header, if it is anything.
	if f.code.has(functionClue) && !f.code.has(`#\s*(pragma once|ifndef)`) {
		included = append(keep(given, isSource), included...)
	}
	return keep(included, func(name string) bool { return !matches(`^(cu|nv|helper_|CL/|omp\.|mpi\.)`, name) })
}

func (f *pastedFile) isFragment(named []*pastedFile) bool {
	switch {
	case f.isProgram():
		return false
	case isC(f.language):
		// Beside a program, a function belongs only if the program calls it and lacks it.
		return len(named) > 0 && (f.repeats(named) || f.language != kernelName && !f.isCalled(named))
	case f.language == pythonName:
		return len(named) > 0
	}
	return isTaken(named, f.language)
}

func (f *pastedFile) functions() []string { return captures(functionClue, f.code.bare) }

// repeats reports whether another file defines one of this one's functions.
func (f *pastedFile) repeats(named []*pastedFile) bool {
	own := f.functions()
	return slices.ContainsFunc(named, func(other *pastedFile) bool {
		return slices.ContainsFunc(other.functions(), func(name string) bool { return slices.Contains(own, name) })
	})
}

func (f *pastedFile) isCalled(named []*pastedFile) bool {
	return slices.ContainsFunc(f.functions(), func(name string) bool {
		return slices.ContainsFunc(named, func(other *pastedFile) bool {
			return strings.Contains(other.code.bare, name)
		})
	})
}
