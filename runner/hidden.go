package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
	"gpurepro/runner/internal/packages"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/searchpath"
)

// These keep a list of hidden paths short, since each attempt repeats it.
const (
	maxHiddenPaths     = 4
	maxHiddenPathBytes = 200
)

// ownFolders are those that a sandbox makes for itself.
var ownFolders = []string{workDir, homeDir, tempDir, packages.MountPoint, "/dev", "/proc"}

// hiddenFrom lists the search paths that the manifest names for a step, and that the sandbox hides. It never looks
// whether this machine has them, because the evidence would then tell a stranger that.
func (r *run) hiddenFrom(step repro.Begin) (hidden []string) {
	if step.Install {
		return nil
	}
	c, _ := r.job.Repro.Case(step.Case)
	var paths []string
	// A run has its build's paths too, since a build that cases share is recorded for only one of them.
	if r.prebuilt == nil {
		paths = searchpath.Read(c.Build, step.Env).Paths
	}
	if !step.Build {
		paths = append(paths, searchpath.Read(c.Run, step.Env).Paths...)
	}
	for _, path := range paths {
		own := slices.ContainsFunc(ownFolders, func(folder string) bool { return sandbox.Within(path, folder) })
		if !filepath.IsAbs(path) || path == "/" || own || r.runner.box.Shows(path) || r.inCopy(path) {
			continue
		}
		path = words.Clip(strings.ToValidUTF8(path, ""), maxHiddenPathBytes)
		if len(hidden) < maxHiddenPaths && !slices.Contains(hidden, path) {
			hidden = append(hidden, path)
		}
	}
	return hidden
}
