package suspects

import (
	"maps"
	"slices"
	"strings"
)

// A Subject is what is known of the case to diagnose.
type Subject struct {
	Build, Run string
	Env        map[string]string
	CUDA       bool // the repro needs CUDA
	OpenCL     bool
	Vulkan     bool
	HIP        bool
	HostCode   bool     // the build compiles C or C++, and is not itself what is judged
	Sources    string   // all of them, joined
	DeviceCode bool     // the case compiles some, with nvcc or hipcc
	Libraries  []string // the file names of the libraries that the case needs or was seen to load
}

// For lists the suspects that could change the case, starting with the baseline.
func For(c Subject) []Suspect {
	return slices.DeleteFunc(All(), func(s Suspect) bool {
		switch {
		case s.Name == Unchanged:
			return false
		case s.cuda && !c.CUDA, s.notCUDA && c.CUDA, s.openCL && !c.OpenCL, !strings.Contains(c.Sources, s.mention):
			return true
		case s.vulkan && !c.Vulkan, s.hip && !c.HIP:
			return true
		case s.library != "" && !c.usesAny(strings.Fields(s.library)):
			return true
		case s.Tool != "":
			return c.Run == "" || strings.Contains(c.Run, s.Tool)
		case s.hostFlag != "":
			return c.Run == "" || !c.HostCode || strings.Contains(c.Build, "-fsanitize")
		case s.flag != "":
			return !c.DeviceCode || strings.Contains(" "+strings.Join(strings.Fields(c.Build), " ")+" ", " "+s.flag+" ")
		default:
			return c.Run == "" || maps.Equal(s.Apply(c.Env), c.Env) || s.overriddenBy(c.Run)
		}
	})
}

func (c Subject) usesAny(libraries []string) bool {
	return slices.ContainsFunc(c.Libraries, func(file string) bool {
		return slices.ContainsFunc(libraries, func(library string) bool {
			return strings.HasPrefix(file, "lib"+library)
		})
	})
}

// overriddenBy reports whether a command sets one of the suspect's variables itself, as in A=1 ./main.
func (s Suspect) overriddenBy(command string) bool {
	for name := range s.env {
		if strings.Contains(command, name+"=") {
			return true
		}
	}
	return false
}
