package repro

import (
	"cmp"
	"slices"
	"strings"
)

// Runtimes are the parts of a machine's description that an environment can replace.
type Runtimes struct {
	Toolkit string   `json:"toolkit"`
	OpenCL  []string `json:"opencl"`
}

// Machine describes the machine as the run's cases saw it: with the toolkits and drivers of their environments in
// place of its own. Where cases differ it has them all, and each case's software says which is whose.
// It is nil before the run's start.
func (r *Record) Machine() *Machine {
	if r.Start == nil {
		return nil
	}
	machine := r.Start.Machine
	machine.use(r.devicesGiven(""))
	own := &Runtimes{Toolkit: machine.Toolkit, OpenCL: machine.OpenCL}
	toolkits, platforms, replaced := []string{}, []string{}, false
	for _, c := range r.Repro.Cases {
		seen := cmp.Or(r.installedRuntimes(c), own)
		replaced = replaced || seen.Toolkit != own.Toolkit || !slices.Equal(seen.OpenCL, own.OpenCL)
		toolkits, platforms = append(toolkits, seen.Toolkit), append(platforms, seen.OpenCL...)
	}
	if replaced {
		slices.Sort(toolkits)
		slices.Sort(platforms)
		machine.Toolkit = strings.TrimPrefix(strings.Join(slices.Compact(toolkits), " and "), " and ")
		machine.OpenCL, machine.Own = slices.Compact(platforms), own
	}
	return &machine
}

// installedRuntimes is nil for a case with no environment. Cases with the same packages share one install.
func (r *Record) installedRuntimes(c Case) *Runtimes {
	for _, step := range r.Steps {
		if !step.Install {
			break // installs come first
		}
		if installed, _ := r.Repro.Case(step.Case); step.End != nil && installed.Packages.Equal(c.Packages) {
			return step.End.Runtimes
		}
	}
	return nil
}
