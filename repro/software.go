package repro

import (
	"errors"
	"slices"
	"strings"
)

// maxSoftware bounds the list of a step, and that of a case.
const maxSoftware = 300

// Software is a package, driver or library that a case ran on.
type Software struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (s Software) String() string { return s.Name + " " + s.Version }

// IsBare reports whether the name and version are plain words, as evidence requires.
func (s Software) IsBare() bool {
	return bareName.MatchString(s.Name) && bareVersion.MatchString(s.Version)
}

func checkSoftware(all []Software) error {
	if len(all) > maxSoftware || slices.ContainsFunc(all, func(s Software) bool { return !s.IsBare() }) {
		return errors.New("its software is not a short list of bare names and versions")
	}
	return nil
}

// software lists what a case ran on, each name once: first what is declared, then what was seen.
func (r *Record) software(caseName string) (all []Software, declared int) {
	add := func(more []Software) {
		for _, found := range more {
			known := slices.ContainsFunc(all, func(s Software) bool { return strings.EqualFold(s.Name, found.Name) })
			if !known && len(all) < maxSoftware {
				all = append(all, found)
			}
		}
	}
	own := slices.DeleteFunc(slices.Clone(r.Steps), func(s *Step) bool { return s.Case != caseName || s.Suspect != "" })
	for _, step := range own {
		add(step.Declared)
	}
	declared = len(all)
	for _, step := range own {
		if step.End != nil {
			add(step.End.Seen)
		}
	}
	return all, declared
}

// DeclaredSoftware is the part of Software that does not depend on sampling.
func (c CaseResult) DeclaredSoftware() []Software {
	return c.Software[:min(max(c.Declared, 0), len(c.Software))]
}

// Setup is equal for the runs of a report that belong in one row of its matrix: those with the same
// configuration, declared software and devices. Where the configuration says it all, it is the configuration.
func (r Result) Setup() string {
	if r.Machine == nil {
		return ""
	}
	var declared []string
	for _, c := range r.Cases {
		for _, s := range c.DeclaredSoftware() {
			declared = append(declared, c.Name+"\n"+s.Name+"\n"+s.Version)
		}
		for _, d := range c.Devices {
			if r.Machine.BeyondConfiguration(d) {
				declared = append(declared, c.Name+"\n"+d.String())
			}
		}
	}
	if len(declared) == 0 {
		return r.Machine.Configuration()
	}
	slices.Sort(declared)
	return r.Machine.Configuration() + "-" + digest(declared)[:12]
}
