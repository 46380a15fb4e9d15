// Package suspects is the table of what a diagnosis tries.
package suspects

import (
	"maps"
	"slices"
	"strings"

	"gpurepro/internal/compilers"
)

// Unchanged names the baseline of a diagnosis.
const Unchanged = "unchanged"

// These carry a suspect's flag, so that it also reaches the calls of the compiler in a Makefile.
const (
	nvccFlags  = "NVCC_APPEND_FLAGS"
	hipccFlags = "HIPCC_COMPILE_FLAGS_APPEND"
)

// A Suspect is one change to try on a bug case. The zero value changes nothing.
type Suspect struct {
	Name    string // the setting as a user would type it, or the name of a tool
	Meaning string // what it means if the symptom vanishes; with Gathers, what the output holds
	Gathers bool   // it is run for its output, and not judged
	Tool    string // a command that must be installed

	// Layer is the name of a Vulkan layer that must be installed.
	Layer string

	Checks bool // it gathers, and its first message is a fault that it found

	env      map[string]string
	flag     string // for nvcc, or with hip for hipcc
	hostFlag string // for the host's compilers
	options  string // for Tool

	// These say to which cases it applies.
	cuda, openCL bool // only to a repro that uses this API
	vulkan       bool
	hip          bool
	notCUDA      bool
	library      string // names separated by spaces, of which one must be needed or have been seen loaded
	mention      string // a text that must stand in the sources
}

// All lists everything that a diagnosis may try, in order, starting with the baseline.
func All() []Suspect { return slices.Clone(table) }

// Named finds a suspect. One from another release is unknown, and has only its name.
func Named(name string) Suspect {
	if i := slices.IndexFunc(table, func(s Suspect) bool { return s.Name == name }); i >= 0 {
		return table[i]
	}
	return Suspect{Name: name}
}

// Rebuilds reports whether the suspect changes the build.
func (s Suspect) Rebuilds() bool { return s.flag != "" || s.hostFlag != "" }

// Apply returns a case's environment under the suspect.
func (s Suspect) Apply(env map[string]string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, env)
	maps.Copy(changed, s.env)
	if s.flag != "" {
		carrier := nvccFlags
		if s.hip {
			carrier = hipccFlags
		}
		changed[carrier] = strings.TrimSpace(env[carrier] + " " + s.flag)
	}
	return changed
}

// BuildScript returns what runs in the place of a case's build command, or "" if the command runs as it is.
func (s Suspect) BuildScript(build string) string {
	if s.hostFlag == "" {
		return ""
	}
	return compilers.WithFlags("-g "+s.hostFlag, build)
}

// Command returns a case's run command under the suspect.
func (s Suspect) Command(run string) string {
	if s.Tool == "" {
		return run
	}
	return s.Tool + " " + s.options + " sh -c '" + strings.ReplaceAll(run, "'", `'\''`) + "'"
}
