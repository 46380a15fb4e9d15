package runner

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/packages"
	"gpurepro/runner/internal/sandbox"
)

// These are a command's own folders. With no sandbox, they lie under a temporary folder.
const (
	workDir = "/repro"
	homeDir = "/home/" + sandbox.User
	tempDir = "/tmp"
)

// newCommand is a script with the folders that every command has under root. files fills its working folder.
func newCommand(root, script string, env variables, files io.Reader) sandbox.Command {
	return sandbox.Command{
		Root: root, Script: script, Env: env.list(root), Dir: root + workDir,
		Empty:   []string{root + homeDir, root + tempDir},
		Folders: map[string]io.Reader{root + workDir: files},
	}
}

type variables map[string]string

// with returns a copy in which later settings win.
func (v variables) with(more ...map[string]string) variables {
	all := variables{}
	for _, settings := range append([]map[string]string{v}, more...) {
		maps.Copy(all, settings)
	}
	return all
}

// list completes the variables for a command whose folders are under root.
func (v variables) list(root string) []string {
	var list []string
	for name, value := range (variables{"HOME": root + homeDir, "TMPDIR": root + tempDir}).with(v) {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

// machineVariables are what every command with these GPUs and this toolkit starts from. The repro is nil for a probe
// of the machine. Of the owner's variables, commands get only those of the APIs, and the search paths.
func (r *Runner) machineVariables(gpus []gpu.Device, toolkit gpu.Toolkit, of *repro.Repro) variables {
	env := variables{"TERM": "dumb", "PAGER": "cat", "LANG": "C.UTF-8", "USER": sandbox.User}
	env = env.with(gpuSelection(gpus), toolkit.Variables, ownersVariables())
	programs := slices.Clone(toolkit.Programs)
	for _, folder := range r.options.Expose {
		programs = append(programs, filepath.Join(folder, "bin"))
	}
	var libraries []string
	if of != nil && loadsFrom(toolkit, of) {
		libraries = toolkit.Libraries
	}
	r.setSearchPath(env, "PATH", programs, "/usr/local/bin", "/usr/bin", "/bin")
	r.setSearchPath(env, "LD_LIBRARY_PATH", libraries)
	r.setSearchPath(env, "LIBRARY_PATH", toolkit.Libraries)
	r.setSearchPath(env, "CPATH", nil, toolkit.Headers...)
	r.setSearchPath(env, "PYTHONPATH", nil)
	return env
}

func ownersVariables() variables {
	env := variables{}
	for _, api := range apis {
		for _, name := range api.OwnersVariables {
			if value, set := os.LookupEnv(name); set {
				env[name] = value
			}
		}
	}
	return env
}

// loadsFrom is false for Python packages, which bring GPU libraries of their own that the toolkit's would displace.
func loadsFrom(toolkit gpu.Toolkit, of *repro.Repro) bool {
	return of.Uses(toolkit.API) && !of.Uses("python") && !of.Uses(repro.NeedNVIDIA) && !of.Uses(repro.NeedAMD)
}

// installedVariables activates an environment, whose toolkit may be none. It keeps the machine's toolkits and Python
// packages from displacing what was pinned, since the evidence would then name the wrong software.
func (r *run) installedVariables(base variables, installed *packages.Environment, toolkit gpu.Toolkit) variables {
	env := base.with(toolkit.Variables)
	hasPython := slices.ContainsFunc(installed.Lock.Conda, func(pin repro.Pin) bool { return pin.Name == "python" })
	if hasPython {
		delete(env, "PYTHONPATH")
	}
	if toolkit.Version == "" {
		r.runner.replaceToolkits(env, "LD_LIBRARY_PATH", nil)
		// Programs still find the machine's toolkit, but after the environment's libraries.
		r.runner.replaceToolkits(env, "LD_RUN_PATH", r.seat.toolkit.Libraries)
		return installed.Activate(env)
	}
	for _, name := range cuda.API.OwnersVariables { // They choose a host compiler for the machine's own toolkit.
		delete(env, name)
	}
	var libraries []string
	if loadsFrom(toolkit, r.job.Repro) && len(installed.Lock.Pip) == 0 {
		libraries = toolkit.Libraries
	}
	r.runner.replaceToolkits(env, "LD_LIBRARY_PATH", libraries)
	r.runner.replaceToolkits(env, "LIBRARY_PATH", toolkit.Libraries)
	r.runner.replaceToolkits(env, "CPATH", toolkit.Headers)
	return installed.Activate(env)
}

// replaceToolkits takes the machine's toolkits out of a search path, and puts other folders first.
func (r *Runner) replaceToolkits(env variables, name string, with []string) {
	folders := slices.Concat(with, slices.DeleteFunc(filepath.SplitList(env[name]), r.isInToolkit))
	delete(env, name)
	if len(folders) > 0 {
		env[name] = strings.Join(folders, ":")
	}
}

// isInToolkit is false for the folder named compat, which holds a driver, and for a toolkit among the system's files.
func (r *Runner) isInToolkit(folder string) bool {
	target, _ := filepath.EvalSymlinks(folder)
	return !strings.Contains(target, "/compat") && slices.ContainsFunc(r.seats, func(s seat) bool {
		return len(s.toolkit.Programs) > 0 && sandbox.Within(target, s.toolkit.Root)
	})
}

// setSearchPath puts the owner's folders between ours, and leaves out those that commands cannot see.
func (r *Runner) setSearchPath(env variables, name string, first []string, last ...string) {
	var folders []string
	for _, folder := range slices.Concat(first, filepath.SplitList(os.Getenv(name)), last) {
		if filepath.IsAbs(folder) && r.box.Shows(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if len(folders) > 0 {
		env[name] = strings.Join(folders, ":")
	}
}
