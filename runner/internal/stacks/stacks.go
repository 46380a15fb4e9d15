// Package stacks has the scripts that run debuggers, and reads their output. Only the names of functions, files and
// libraries are taken from it, so no argument or memory can reach the evidence.
package stacks

import (
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gpurepro/repro"
	"gpurepro/runner/internal/supervisor"
)

// maxRead is how many frames of a thread a debugger is asked for. It would take minutes over an endless recursion.
const maxRead = 1000

var (
	//go:embed scripts/safely.sh
	safely string
	//go:embed scripts/inspect.sh
	inspect string

	sectionMark = regexp.MustCompile(`(?m)^@@ (\S+)\n`)
)

// HostDebuggers are the programs that Script can use, besides a GPU's debugger.
var HostDebuggers = []string{"gdb", "eu-stack"}

// A GPU says how the stacks of one API's kernels are taken.
type GPU struct {
	// Errors are texts that a program prints only after an exception, and ErrorCode matches one given as a number.
	Errors    []string
	ErrorCode *regexp.Regexp
	// Recipes are the ways to find an exception, the best first.
	Recipes []Recipe
	// Packages names what installs a recipe's Tool or the Debugger. It is nil if no release suits the machine.
	Packages func(program string, machine repro.Machine) []string

	Debugger string // a gdb that can attach to running kernels
	Library  string // a part of the name of the driver, which a process that has kernels has loaded
	Helper   string // a part of the name of a library whose threads are there only because of the debugger
	// Commands make the debugger print the kernel that it is stopped in, under "@@ device", and Read reads that.
	Commands []string
	Read     func(output string) []repro.Stack

	// LineFlags are added to variables, so that the API's compiler records lines.
	LineFlags map[string]string
}

// A Recipe runs a command so that a GPU's exception is reported in its output.
type Recipe struct {
	Tool string
	// Script finds the command in $1. It may call "on_gpu ARGUMENTS", which runs the debugger and its Commands.
	Script string
	Read   func(output string) []repro.Stack
}

// functions defines what scripts share. The first two arguments of on_gpu choose its target.
func (g *GPU) functions() string {
	var commands []string
	for _, command := range g.Commands {
		commands = append(commands, "-ex "+quote(command))
	}
	return fmt.Sprintf("%s\nGPU_DEBUGGER=%s GPU_LIBRARY=%s FRAMES=%d\n"+
		`on_gpu() { how=$1 what=$2; shift 2; safely "$GPU_DEBUGGER" -batch "$how" "$what" %s "$@"; }`+"\n",
		safely, quote(g.Debugger), quote(g.Library), maxRead, strings.Join(commands, " "))
}

// Script is a supervisor's Debugger.
func (g *GPU) Script() string { return g.functions() + inspect }

// Under returns the script that runs a command by a recipe.
func (g *GPU) Under(recipe Recipe, command string) string {
	return g.functions() + "set -- " + quote(command) + "\n" + recipe.Script
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Sections splits the output of a script at its marks. Of those with one name, the first is kept.
func Sections(output string) map[string]string {
	sections, texts := map[string]string{}, sectionMark.Split(output, -1)
	for i, mark := range sectionMark.FindAllStringSubmatch(output, -1) {
		if _, known := sections[mark[1]]; !known {
			sections[mark[1]] = texts[i+1]
		}
	}
	return sections
}

// ReadInspection returns the stacks of one process, with their paths as the debugger gave them. Of a process that
// crashed, it returns only the thread that did.
func (g *GPU) ReadInspection(of supervisor.Inspection) []repro.Stack {
	sections := Sections(string(of.Output))
	var found []repro.Stack
	if g.Read != nil {
		found = g.Read(string(of.Output))
	}
	found = append(found, readPySpy(sections["py-spy"])...)
	mapped := readMaps(sections["maps"])
	threads := append(readMI(sections["mi"]), readElfutils(sections["elfutils"])...)
	for _, t := range append(threads, readThreads(sections["text"])...) {
		frames := t.located(mapped)
		if len(frames) > 0 && (of.Signal == 0 && !g.onlyHelps(frames, of.Program) || t.id == of.Thread) {
			found = append(found, repro.Stack{Kind: repro.HostStack, Fault: unix.SignalName(of.Signal), Frames: frames})
		}
	}
	for i := range found {
		found[i].Process = path.Base(of.Program)
	}
	return found
}

func (g *GPU) onlyHelps(frames []repro.Frame, program string) bool {
	inHelper := func(f repro.Frame) bool { return g.Helper != "" && strings.Contains(f.Library, g.Helper) }
	inProgram := func(f repro.Frame) bool { return f.Library == program }
	return slices.ContainsFunc(frames, inHelper) && !slices.ContainsFunc(frames, inProgram)
}

// IsPython reports whether a process is an interpreter, whose own frames say little.
func IsPython(of supervisor.Inspection) bool {
	return strings.HasPrefix(path.Base(of.Program), "python")
}
