// Package searchpath knows the variables that say where software is found, and finds the paths that a shell
// command gives them.
package searchpath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// variables has patterns for the variables' names, each with a pattern for the files that are looked for in its
// folders.
var variables = []struct{ names, files string }{
	{names: "LD_LIBRARY_PATH LIBGL_DRIVERS_PATH LD_PRELOAD LD_AUDIT OPENCL_LAYERS OCL_ICD_FILENAMES", files: "*.so*"},
	{names: "LIBRARY_PATH", files: "lib*"},
	{names: "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PYTHONPATH PYTHONHOME PATH", files: "*"},
	{names: "OCL_ICD_VENDORS OPENCL_VENDOR_PATH", files: "*.icd"},
	{names: "VK_*_PATH VK_*_FILES VK_ICD_FILENAMES", files: "*.json"},
	{names: "PKG_CONFIG_PATH", files: "*.pc"},
	{names: "CUDA_HOME CUDA_PATH CUDA_ROOT ROCM_PATH HIP_PATH CMAKE_PREFIX_PATH", files: "lib*"},
}

// filesOf is empty for a variable that is no search path.
func filesOf(variable string) (pattern string) {
	for _, row := range variables {
		if slices.ContainsFunc(strings.Fields(row.names), func(name string) bool { return fits(name, variable) }) {
			return row.files
		}
	}
	return ""
}

func fits(pattern, name string) bool {
	matched, _ := filepath.Match(pattern, name)
	return matched
}

// Split returns the paths in a variable's value, or none if the variable is no search path.
func Split(variable, value string) []string {
	if filesOf(variable) == "" {
		return nil
	}
	return strings.FieldsFunc(value, func(r rune) bool { return r == ':' || r == ' ' && variable == "LD_PRELOAD" })
}

// Supplies reports whether a path on this machine is a file, or a folder with what the variable is searched for.
func Supplies(variable, path string) bool {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return true
	}
	entries, _ := os.ReadDir(path)
	wanted := filesOf(variable)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return fits(wanted, entry.Name()) })
}
