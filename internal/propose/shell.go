package propose

import (
	"slices"
	"strings"

	"gpurepro/repro"
)

// needsByCommand has the commands that a script may call and a machine may lack.
var needsByCommand = map[string][]repro.Need{
	"nvcc": {repro.NeedCUDA}, "nvidia-smi": {repro.NeedNVIDIA}, "clinfo": {repro.NeedOpenCL, "cmd:clinfo"},
	"vulkaninfo":        {repro.NeedVulkan, "cmd:vulkaninfo"},
	"compute-sanitizer": {repro.NeedCUDA, "cmd:compute-sanitizer"}, "cuda-gdb": {repro.NeedCUDA, "cmd:cuda-gdb"},
	"hipcc": {repro.NeedHIP}, "rocminfo": {repro.NeedAMD, "cmd:rocminfo"},
}

const optionalCommand = `\A(` + compilerName + `|make|cmake|ninja|python3|gdb|valgrind|glslang\w*|glslc)\z`

// maxScriptBytes keeps the shell parser, which recurses, from a script of nothing but brackets.
const maxScriptBytes = 64 << 10

func (p *proposal) shell(in project, scripts []string) {
	p.title = entryOf(scripts, func(string) bool { return false })
	// Most scripts with no #! line were written for bash.
	shell := "bash"
	if in.startsWith(p.title, `#!.*\b(da)?sh\b`) {
		shell = "sh"
	}
	for _, script := range scripts {
		text := in.text(script)
		called, _ := parseCommands(text[:min(len(text), maxScriptBytes)]) // The run will show a syntax error.
		for _, c := range called {
			if needs, known := needsByCommand[c.program()]; known {
				p.need(needs...)
			} else if matches(optionalCommand, c.program()) {
				p.need(repro.Need("cmd:" + c.program()))
			}
		}
	}
	p.setRun(shell+" "+shellPath(p.title), in.said, p.title)
}

// entryOf picks the script to start: one with a usual name, else one that is run, else the first.
func entryOf(scripts []string, isRun func(name string) bool) string {
	usual := func(name string) bool {
		return slices.Contains([]string{"main", "repro", "run"}, strings.Split(name, ".")[0])
	}
	return first(slices.Concat(keep(scripts, usual), keep(scripts, isRun), scripts))
}
