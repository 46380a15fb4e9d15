package propose

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"gpurepro/internal/tidy"
	"gpurepro/repro"
)

// maxClueBytes is how much of a file is searched for its language.
const maxClueBytes = 64 << 10

// The names of pasted code. Each also stands for its language.
const (
	cName       = "main.c"
	cppName     = "main.cpp"
	cudaName    = "main.cu"
	kernelName  = "kernel.cl"
	pythonName  = "main.py"
	shellName   = "run.sh"
	cmakeName   = "CMakeLists.txt"
	makeName    = "Makefile"
	condaName   = "environment.yml"
	pipListName = "requirements.txt"
)

var (
	sourceExtensions = []string{".cu", ".hip", ".c", ".cpp", ".cc", ".cxx"}
	headerExtensions = []string{".h", ".hh", ".hpp", ".cuh"}
)

// Clues that hold in bare code.
const (
	directiveClue = `^\s*#\s*(include\s*[<"]|(define|ifndef|ifdef|pragma) +\w)`
	// functionClue is the head of a definition at the left margin. Its group is the function's name.
	functionClue = `^[A-Za-z_][\w:<>,*& \t"]*[\s*&]([\w:]+)\s*\([^;{}]*\)\s*(?:const\s*)?\{`
	cudaClue     = `\b__(global|device)__\b|<<<[^<]*>>>|\bcuda[A-Z_]\w*|#\s*include\s*[<"](thrust|cub|cuda)/`
	cppClue      = `\w::\w|\busing namespace\b|\btemplate\s*<|\bclass \w+\s*[{:]|#\s*include\s*<(\w+|.*\.hpp)>`
	manifestClue = `^(needs\s*=\s*\[|run\s*=\s*["']|\[symptom\]|\[\[case\]\])`
	importClue   = `^\s*(import [\w.]+( as \w+)?(, *[\w.]+( as \w+)?)*\s*(;.*)?$|from [\w.]+ import )`
	pythonClue   = importClue + `|^(def \w+\(|class \w+.*:\s*$|print\(.*[^;\s]\s*$)`
	shellClue    = `^\s*(set -\w|export \w+=|for \w+ in .*\bdo\b|if \[|(\w+=\S* +)*` +
		`(\./\w|(echo|cd|nvcc|hipcc|gcc|g\+\+|cc|make|cmake|python3?|pip3?|nvidia-smi|clinfo)( +[^=( ]|\s*$)))`
)

// Name names pasted code after its language.
func (r Reader) Name(content []byte) string { return cmp.Or(r.language(string(content)), cName) }

// language returns the name for code in the text's language, or nothing if the text shows none.
func (r Reader) language(text string) string {
	repaired, _ := tidy.Repair([]byte(text[:min(len(text), maxClueBytes)]))
	text = string(bytes.TrimSpace(repaired))
	switch {
	case matches(`\A#!.*\bpython`, text):
		return pythonName
	case matches(`\A#!.*\b(ba|da|z)?sh\b`, text):
		return shellName
	}
	// Each language sees the other's long strings as code, so a kernel inside a script must not decide.
	asC, asPython := r.c(text), r.python(text)
	switch {
	case asPython.has(manifestClue) && asC.has(manifestClue) && !asPython.has(pythonClue):
		return repro.ManifestName
	case asC.has(`^\s*cat .*<<`) && !asC.has(`^\s*cat <<.*;\s*$`): // A script writes its own sources.
		return shellName
	case asPython.has(importClue) && asC.has(importClue):
		return pythonName
	case asPython.has(`(?i)^\s*(cmake_minimum_required|add_executable)\s*\(`) && !asC.has(directiveClue):
		return cmakeName
	case asC.has(shaderClue) && !asC.has(`\bint\s+main\b`):
		return shaderName
	case asC.has(directiveClue), asC.has(functionClue) && asPython.has(functionClue):
		return dialect(asC)
	case asPython.has(pythonClue):
		return pythonName
	case matches(`^dependencies:\s*\n\s*- `, text):
		return condaName
	case matches(`^[\w.%$()/ -]+:.*\n\t\S`, text) && !asC.has(`;\s*$`):
		return makeName
	case asPython.has(shellClue):
		return shellName
	case matches(`\A(\s*(#.*|[\w.\[\]-]+ *[=<>~]= *\d\S*)$)+\z`, text) && asPython.has(`\w`):
		return pipListName
	case asC.has(cudaClue):
		return cudaName
	}
	return ""
}

func dialect(c code) string {
	switch {
	case c.has(hipClue) && !c.has(header(`cuda\w*\.h`)):
		return hipName
	case c.has(cudaClue):
		return cudaName
	case c.has(`\b(__)?kernel\s+void\b`) && !c.hasMain():
		return kernelName
	case c.has(cppClue):
		return cppName
	}
	return cName
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, path.Ext(name))
}

func isSource(name string) bool { return hasExtension(name, sourceExtensions...) }

// isC reports whether a file is in C or one of its relatives.
func isC(name string) bool {
	return isSource(name) || hasExtension(name, headerExtensions...) || hasExtension(name, ".cl")
}

func isMakefile(name string) bool {
	return strings.EqualFold(name, makeName) || name == "GNUmakefile"
}

func isProse(name string) bool { return hasExtension(strings.ToLower(name), ".md", ".markdown") }
