package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
	"gpurepro/runner/internal/searchpath"
)

// passedOn are the owner's variables that reach commands, as far as the sandbox shows their folders.
var passedOn = strings.Fields("PATH LD_LIBRARY_PATH LIBRARY_PATH CPATH PYTHONPATH OCL_ICD_FILENAMES")

// ShellWarnings has a sentence for each search path of this process that leads to software which the sandbox hides.
// With a nil repro, they are about any repro. They name the owner's folders, so they must not go into evidence.
func (r *Runner) ShellWarnings(of *repro.Repro) (warnings []string) {
	programs := programsOf(of)
	usesPython := of == nil || of.Uses("python") ||
		slices.ContainsFunc(programs, func(program string) bool { return strings.HasPrefix(program, "python") })
	for _, setting := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(setting, "=")
		hidden := slices.DeleteFunc(usedPaths(name, value, programs), r.box.Shows)
		if len(hidden) == 0 || strings.HasPrefix(name, "PYTHON") && !usesPython {
			continue
		}
		advice := "If it matters, show it with --expose, and give its full path in the manifest's env."
		if slices.Contains(passedOn, name) && filepath.IsAbs(hidden[0]) {
			advice = "If it matters, show it with --expose."
		}
		listed := words.List(hidden[:min(len(hidden), maxHiddenPaths)])
		const message = "Commands run without %s, which your %s leads to and the sandbox hides. %s"
		warnings = append(warnings, fmt.Sprintf(message, listed, name, advice))
	}
	return warnings
}

// usedPaths lists what a variable of the owner's would supply outside the sandbox. Most folders on a PATH have
// nothing to do with a repro, so only its own programs count there.
func usedPaths(name, value string, programs []string) (paths []string) {
	if name != "PATH" {
		return slices.DeleteFunc(searchpath.Split(name, value), func(path string) bool {
			return !searchpath.Supplies(name, path)
		})
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// programsOf names the programs that a repro's commands start. For any repro, those are the compilers.
func programsOf(of *repro.Repro) (programs []string) {
	if of == nil {
		return strings.Fields("cc c++ clang nvcc")
	}
	for _, c := range of.Cases {
		if c.Packages.IsZero() { // packages are meant to replace the owner's programs
			programs = append(programs, searchpath.Read(c.Build+"\n"+c.Run, nil).Programs...)
		}
	}
	slices.Sort(programs)
	return slices.Compact(programs)
}
