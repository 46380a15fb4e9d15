package cuda

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// systemRoot is the root of a distribution's own toolkit, whose files lie among the system's.
const systemRoot = "/usr"

// findToolkits finds each version of nvcc once, the owner's choice first.
func findToolkits(ctx context.Context) []gpu.Toolkit {
	candidates := []string{filepath.Join(os.Getenv("CUDA_HOME"), "bin", "nvcc"), survey.FirstTool("nvcc")}
	installed, _ := filepath.Glob("/usr/local/cuda*/bin/nvcc")
	var toolkits []gpu.Toolkit
	var tried []string
	for _, candidate := range append(candidates, installed...) {
		nvcc, err := filepath.EvalSymlinks(candidate)
		root := filepath.Dir(filepath.Dir(nvcc))
		if err != nil || !filepath.IsAbs(nvcc) || slices.Contains(tried, root) || !isToolkit(root) {
			continue
		}
		tried = append(tried, root)
		output, _ := survey.RunTool(ctx, nil, nvcc, "--version")
		version := survey.Find(output, `, V(\d[\d.]*)`)
		if version != "" && !slices.ContainsFunc(toolkits, func(t gpu.Toolkit) bool { return t.Version == version }) {
			toolkits = append(toolkits, newToolkit(root, version))
		}
	}
	return toolkits
}

// isToolkit rules out a folder such as a home with a wrapper script, since the sandbox shows all of a toolkit's root.
func isToolkit(root string) bool { return root == systemRoot || firstExisting(root, "nvvm") != nil }

func newToolkit(root, version string) gpu.Toolkit {
	toolkit := gpu.Toolkit{
		API: repro.NeedCUDA, Root: root, Version: version, Variables: map[string]string{"CUDA_HOME": root},
	}
	if root == systemRoot {
		return toolkit
	}
	target := "targets/" + survey.Host().Arch + "-linux"
	toolkit.Programs = []string{filepath.Join(root, "bin")}
	toolkit.Headers = firstExisting(root, target+"/include", "targets/sbsa-linux/include", "include")
	toolkit.Libraries = slices.Concat(
		firstExisting(root, target+"/lib", "targets/sbsa-linux/lib", "lib64"),
		firstExisting(root, "extras/CUPTI/lib64"),
	)
	return toolkit
}

// firstExisting returns a list of one path under root, or nil when none of the names exists.
func firstExisting(root string, names ...string) []string {
	for _, name := range names {
		path := filepath.Join(root, name)
		if _, err := os.Stat(path); err == nil {
			return []string{path}
		}
	}
	return nil
}
