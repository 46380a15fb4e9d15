package propose

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"gpurepro/repro"
)

var pythonPackages = strings.Fields(`torch torchvision triton cupy jax numba tensorflow pycuda pyopencl
	numpy scipy pandas transformers onnxruntime`)

func forPython(files repro.Files, scripts []string) proposal {
	code := concatenate(files, scripts)
	needs := []repro.Need{"cmd:python3"}
	if regexp.MustCompile(`(?i)cuda|\bcupy\b|\btriton\b`).Match(code) {
		needs = append(needs, repro.NeedCUDA)
	}
	for _, module := range pythonPackages {
		if regexp.MustCompile(`(?m)^\s*(from\s+|import\s+([\w. ]+,\s*)*)` + module + `\b`).Match(code) {
			needs = append(needs, repro.Need("python:"+module))
		}
	}
	if slices.Contains(needs, "python:pyopencl") {
		needs = append(needs, repro.NeedOpenCL)
	}
	entry := scripts[max(0, slices.IndexFunc(scripts, func(name string) bool {
		return name == "main.py" || name == "repro.py" || bytes.Contains(files[name], []byte("__main__"))
	}))]
	return proposal{Title: entry, Needs: needs, Run: "python3 " + shellPath(entry)}
}
