package hip

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// findToolkits finds each version of HIP once, the owner's choice first.
func findToolkits(context.Context) (toolkits []gpu.Toolkit) {
	candidates := []string{filepath.Join(os.Getenv("ROCM_PATH"), "bin", "hipcc"), survey.FirstTool("hipcc")}
	installed, _ := filepath.Glob("/opt/rocm*/bin/hipcc")
	for _, candidate := range append(candidates, installed...) {
		hipcc, err := filepath.EvalSymlinks(candidate)
		if err != nil || !filepath.IsAbs(hipcc) {
			continue
		}
		root := filepath.Dir(filepath.Dir(hipcc))
		version := versionIn(root)
		if version != "" && !slices.ContainsFunc(toolkits, func(t gpu.Toolkit) bool { return t.Version == version }) {
			toolkits = append(toolkits, newToolkit(root, version))
		}
	}
	return toolkits
}

// versionIn is empty for a folder with only a wrapper script, such as a home, which the sandbox must not show.
func versionIn(root string) string {
	var parts []string
	for _, part := range []string{"MAJOR", "MINOR", "PATCH"} {
		number := survey.FindInFile(root+"/include/hip/hip_version.h", `define HIP_VERSION_`+part+` +(\d+)`)
		if number == "" {
			return ""
		}
		parts = append(parts, number)
	}
	return strings.Join(parts, ".")
}

func newToolkit(root, version string) gpu.Toolkit {
	// Left to guess, hipcc may take a machine that also has nvcc for NVIDIA's.
	toolkit := gpu.Toolkit{
		API: repro.NeedHIP, Root: root, Version: version, Variables: map[string]string{"HIP_PLATFORM": "amd"},
	}
	if root != "/usr" { // A distribution's own hipcc knows its way.
		toolkit.Variables["ROCM_PATH"] = root
		toolkit.Programs, toolkit.Headers = []string{root + "/bin"}, []string{root + "/include"}
		toolkit.Libraries = []string{root + "/lib"}
	}
	return toolkit
}
