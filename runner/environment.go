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

// environment is what every command with these GPUs and this toolkit starts from. The repro is nil for a probe of
// the machine. Of the owner's environment, commands get only the APIs' variables and the search paths.
func (r *Runner) environment(gpus []gpu.Device, toolkit gpu.Toolkit, of *repro.Repro) variables {
	env := variables{"TERM": "dumb", "PAGER": "cat", "LANG": "C.UTF-8", "USER": sandbox.User}
	env = env.with(gpuSelection(gpus), toolkit.Variables)
	for _, api := range apis {
		for _, name := range api.OwnersVariables {
			if value, set := os.LookupEnv(name); set {
				env[name] = value
			}
		}
	}
	programs := slices.Clone(toolkit.Programs)
	for _, folder := range r.options.Expose {
		programs = append(programs, filepath.Join(folder, "bin"))
	}
	// Python packages bring GPU libraries of their own, which the toolkit's would displace.
	var libraries []string
	if of != nil && of.Uses(toolkit.API) && !of.Uses("python") && !of.Uses(repro.NeedNVIDIA) {
		libraries = toolkit.Libraries
	}
	r.setSearchPath(env, "PATH", programs, "/usr/local/bin", "/usr/bin", "/bin")
	r.setSearchPath(env, "LD_LIBRARY_PATH", libraries)
	r.setSearchPath(env, "LIBRARY_PATH", toolkit.Libraries)
	r.setSearchPath(env, "CPATH", nil, toolkit.Headers...)
	r.setSearchPath(env, "PYTHONPATH", nil)
	return env
}

// gpuSelection returns the variables that show a command these GPUs and no others.
func gpuSelection(gpus []gpu.Device) variables {
	selection := variables{}
	for _, api := range apis {
		if api.SelectionVariable == "" {
			continue
		}
		var selectors []string
		for _, device := range gpus {
			if device.API == api.Need {
				selectors = append(selectors, device.Selector)
			}
		}
		selection[api.SelectionVariable] = strings.Join(selectors, ",")
	}
	return selection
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
