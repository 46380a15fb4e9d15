package packages

import (
	"cmp"
	"context"
	_ "embed"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/runner/internal/sandbox"
)

//go:embed scripts/activate.sh
var activateScript string

// Activate returns the variables for a command in the environment, given those that it would have without it.
// The environment's folders come first in search paths. LD_LIBRARY_PATH is left as it is, unless a package's own
// script sets it, since the machine's programs would otherwise load the environment's libraries.
func (e *Environment) Activate(base map[string]string) map[string]string {
	all := map[string]string{
		// The loaders from conda-forge look only in their environment, unless they are told of the machine's drivers.
		"OCL_ICD_VENDORS": "/etc/OpenCL/vendors",
		"XDG_CONFIG_DIRS": "/etc/xdg:/etc",
		"XDG_DATA_DIRS":   "/usr/local/share:/usr/share",
	}
	maps.Copy(all, base)
	if e.variables["OCL_ICD_VENDORS"] != "" {
		delete(all, "OCL_ICD_FILENAMES")
	}
	for name, value := range e.variables {
		if isSearchPath(name) && all[name] != "" {
			value = strings.TrimPrefix(strings.Trim(value, ":")+":"+all[name], ":")
		}
		all[name] = value
	}
	return all
}

func isSearchPath(name string) bool {
	return strings.HasSuffix(name, "PATH") && name != "CUDA_PATH" || strings.HasSuffix(name, "_DIRS")
}

// activate runs the environment's activation in the sandbox, and returns the variables that it sets, with ours.
func (j *job) activate(ctx context.Context, prefix sandbox.Mount) (map[string]string, error) {
	output, err := j.runScript(ctx, activateScript, nil, prefix)
	if err != nil {
		return nil, err
	}
	lists := strings.Split(output, "\x00\x00")
	if len(lists) != 3 {
		return nil, &Error{Kind: Failed, Reason: "a package's activation script ended the shell"}
	}
	before, after := parseVariables(lists[0]), parseVariables(lists[1])
	if after["CONDA_PREFIX"] != j.box.Where(prefix) {
		return nil, &Error{Kind: Failed, Reason: "micromamba could not activate the environment"}
	}
	set := maps.Clone(after)
	maps.DeleteFunc(set, func(name, value string) bool {
		// Backups serve only to deactivate, and the rest belongs to each command.
		ofTheShell := slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL", "PS1", "HOME", "TMPDIR"}, name)
		return before[name] == value || ofTheShell || strings.HasPrefix(name, "CONDA_BACKUP_")
	})
	set["PATH"] = strings.Join(slices.DeleteFunc(filepath.SplitList(after["PATH"]), func(folder string) bool {
		return !sandbox.Within(folder, j.box.Where(prefix))
	}), ":")
	return set, addOurVariables(set, prefix.From, j.box.Where(prefix))
}

func parseVariables(list string) map[string]string {
	variables := map[string]string{}
	for entry := range strings.SplitSeq(list, "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}

// addOurVariables makes the machine's compilers and loaders use the environment that lies in folder, and that
// commands find at prefix. Otherwise a pinned library or driver would silently lose to the machine's.
func addOurVariables(set map[string]string, folder, prefix string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	find := func(pattern string) (paths []string) {
		names, _ := fs.Glob(root.FS(), pattern)
		for _, name := range names {
			paths = append(paths, prefix+"/"+name)
		}
		return paths
	}
	for name, within := range map[string]string{"CPATH": "/include", "LIBRARY_PATH": "/lib", "LD_RUN_PATH": "/lib"} {
		set[name] = strings.TrimPrefix(set[name]+":"+prefix+within, ":")
	}
	delete(set, "OCL_ICD_VENDORS")
	if len(find("etc/OpenCL/vendors/*.icd")) > 0 {
		set["OCL_ICD_VENDORS"] = prefix + "/etc/OpenCL/vendors"
	}
	if drivers := strings.Join(find("*/vulkan/icd.d/*.json"), ":"); drivers != "" {
		set["VK_DRIVER_FILES"], set["VK_ICD_FILENAMES"] = drivers, drivers
	}
	if len(find("bin/nvcc*")) > 0 {
		set["CUDA_HOME"] = cmp.Or(set["CUDA_HOME"], prefix)
	}
	return nil
}
