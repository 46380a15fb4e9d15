package propose

import (
	"fmt"
	"path"
	"strings"

	"gpurepro/repro"
)

// Warnings names the files of a repro that will not do what its author may expect.
func Warnings(r *repro.Repro) []string {
	var warnings []string
	names := r.Files.Names()
	for _, list := range packageLists(names) {
		if !r.HasPackages() && !commandsName(r, list) {
			warnings = append(warnings, fmt.Sprintf("%s is not installed, since only %s says what to install. "+
				"Copy its packages to the manifest's pip or packages.", list, repro.ManifestName))
		}
	}
	for _, name := range names {
		if path.Base(name) == "CMakeCache.txt" {
			warnings = append(warnings, name+" is from a CMake build. It holds paths of your machine, which "+
				"a report would publish, and CMake refuses it elsewhere. Remove what that build left.")
		}
	}
	return warnings
}

// commandsName reports whether the repro's own commands see to a file.
func commandsName(r *repro.Repro, file string) bool {
	for _, c := range r.Cases {
		if strings.Contains(c.Build+" "+c.Run, file) {
			return true
		}
	}
	return false
}
