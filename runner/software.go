package runner

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/software"
	"gpurepro/runner/internal/step"
)

const (
	// hookDir holds the module that notes Python's imports.
	hookDir = "/.gpurepro"
	// maxSeen is as much software as the evidence may list for a step.
	maxSeen = 300
)

// watchesSoftware is false for a build that attempts share, and for steps that change or debug the case.
func watchesSoftware(begin repro.Begin) bool {
	return begin.Suspect == "" && !begin.Inspected && (!begin.Build || begin.Attempt > 0)
}

// watchSoftware has a step note what its processes load and import.
func (r *recorder) watchSoftware(s *step.Step, begin repro.Begin) {
	s.WatchLoaded = watchesSoftware(begin)
	if !s.WatchLoaded || !r.usesPython {
		return
	}
	folder := r.root + hookDir
	s.Command.Folders[folder], s.Command.Notes = software.Hook(), path.Join(folder, software.ImportNotes)
	searchPath := "PYTHONPATH=" + folder
	s.Command.Env = slices.DeleteFunc(s.Command.Env, func(setting string) bool {
		own, isSearchPath := strings.CutPrefix(setting, "PYTHONPATH=")
		if isSearchPath && own != "" {
			searchPath += ":" + own
		}
		return isSearchPath
	})
	s.Command.Env = append(s.Command.Env, searchPath)
}

// mayUsePython spares other repros the hook, whose variable a shell command can see.
func mayUsePython(of *repro.Repro) bool {
	for name, content := range of.Sources() {
		if strings.HasSuffix(name, ".py") || bytes.Contains(content, []byte("python")) {
			return true
		}
	}
	return of.Uses("python") || slices.ContainsFunc(of.Cases, func(c repro.Case) bool {
		return !c.Packages.IsZero() || strings.Contains(c.Build+c.Run, "python")
	})
}

// newlySeen names the software of a step, less what an earlier step of its case has told.
func (r *recorder) newlySeen(begin repro.Begin, result step.Result) []repro.Software {
	env := r.environments[begin.Case]
	if r.catalogs[env] == nil {
		r.catalogs[env] = r.runner.newCatalog(env.mounts())
	}
	var seen []repro.Software
	for _, found := range r.catalogs[env].Identify(software.Imported(result.Notes), result.Loaded) {
		key := toldSoftware{caseName: begin.Case, name: found.Name}
		// A version that the owner built may carry their name.
		public := r.runner.redactor.String(found.String()) == found.String()
		if !r.told[key] && public && len(seen) < maxSeen {
			r.told[key], seen = true, append(seen, found)
		}
	}
	return seen
}

type toldSoftware struct{ caseName, name string }

// newCatalog reads only what commands with these mounts can, since they choose the paths.
func (r *Runner) newCatalog(mounts []sandbox.Mount) *software.Catalog {
	return software.NewCatalog(func(name string) (string, bool) {
		for _, m := range mounts {
			if within, ok := strings.CutPrefix(name+"/", r.box.Where(m)+"/"); ok {
				folder, _ := filepath.EvalSymlinks(m.From)
				target, err := filepath.EvalSymlinks(filepath.Join(m.From, within))
				return target, err == nil && sandbox.Within(target, folder)
			}
		}
		target, err := filepath.EvalSymlinks(name)
		return target, err == nil && r.box.Shows(name) && r.box.Shows(target)
	})
}

// PythonModules gives the distribution behind each top-level module that commands can import with no install, as in
// "numpy 2.4.0". It is empty on a machine with no Python.
func (r *Runner) PythonModules(ctx context.Context) map[string]string {
	searchPath, _ := r.runHelper(ctx, helperCommand{
		script: `python3 -c 'import sys; print("\n".join(sys.path))'`,
		env:    r.bareEnvironment(nil, r.seats[0].toolkit, nil),
	})
	isRelative := func(folder string) bool { return !path.IsAbs(folder) }
	return r.newCatalog(nil).Modules(slices.DeleteFunc(strings.Split(searchPath, "\n"), isRelative))
}
