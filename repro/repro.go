// Package repro defines a GPU bug report: its files and manifest, the evidence that a run leaves,
// and the rules that turn evidence into a verdict. It knows no database, network or process.
package repro

import (
	"maps"
	"slices"
	"time"

	"gpurepro/internal/tidy"
)

// ManifestName is the file that describes a repro.
const ManifestName = "repro.toml"

// ErrNoManifest is Load's answer to files that lack only a manifest.
var ErrNoManifest error = problemf("there is no %s, which says how to build and run the code", ManifestName)

// A Repro is a set of source files with its manifest read. Load makes one; treat it as read-only.
type Repro struct {
	Files Files // the manifest included
	// Hash covers all that can affect a run, and so none of the prose.
	Hash string

	Title   string
	About   string // Markdown
	Source  string // the address of the thread
	Needs   []Need
	Timeout time.Duration // for each attempt
	Trace   bool          // whether each case gets a traced attempt
	Stacks  bool          // whether a crash, a hang or a GPU exception gets its stacks
	Params  []Param
	Cases   []Case

	features []Feature
}

// Role is the part that a case plays in the verdict.
type Role string

// The roles of a case.
const (
	Bug        Role = "bug"
	Control    Role = "control"
	Workaround Role = "workaround"
)

// A Case is one way to build and run a repro. What it inherits from the top level is filled in.
type Case struct {
	Name   string            `json:"name"`
	Role   Role              `json:"role"`
	About  string            `json:"-"`
	Build  string            `json:"build,omitempty"`
	Run    string            `json:"run,omitempty"`
	Env    map[string]string `json:"env,omitempty"`
	Repeat int               `json:"repeat"`
	// Symptoms are what an attempt is searched for; any one suffices. A control or workaround
	// that declares none has those of the bug cases.
	Symptoms []Symptom `json:"symptoms,omitempty"`

	CleanExit int `json:"clean_exit,omitempty"` // the exit status of a clean attempt
	// StopAfter, if set, is when we end a program that never ends by itself. That counts as exit 0.
	StopAfter time.Duration `json:"stop_after,omitempty"`
	// Warm asks for one unjudged attempt first. The others start from a copy of the HOME that it left.
	Warm bool `json:"warm,omitempty"`

	Packages Packages `json:"install,omitzero"`
	// Artifacts are patterns for the files to keep of those that its deciding attempt left.
	Artifacts []string `json:"artifacts,omitempty"`
}

// Conditions lists the case's symptoms together with their alternatives.
func (c Case) Conditions() []Symptom {
	var all []Symptom
	for _, s := range c.Symptoms {
		all = append(append(all, s), s.Any...)
	}
	return all
}

// JudgesBuild reports whether the build is itself a result, and so may never come from a cache.
func (c Case) JudgesBuild() bool {
	return c.Run == "" || slices.ContainsFunc(c.Conditions(), func(s Symptom) bool { return s.BuildError != "" })
}

// References names the other cases that this one is compared with, which must run for it to be judged.
func (c Case) References() []string {
	var names []string
	for _, s := range c.Conditions() {
		for _, m := range s.Metrics {
			names = append(names, m.RelativeTo)
		}
		if s.Differs != nil {
			names = append(names, s.Differs.From)
		}
		if s.Memory != nil {
			names = append(names, s.Memory.RelativeTo)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || name == c.Name })
}

// Load is the one gate through which files become a repro. Its errors are of type *Problem.
// It applies no size limits, so that stored repros always open: new ones go through Limits.Admit.
func Load(files Files) (*Repro, error) {
	if err := files.checkNames(); err != nil {
		return nil, err
	}
	files = files.withPlainText(tidy.Code)
	manifest, ok := files[ManifestName]
	if !ok {
		return nil, files.missingManifest()
	}
	r, err := parseManifest(manifest)
	if err != nil {
		return nil, err
	}
	if r.Uses(NeedVulkan) { // Other repros keep their shaders' bytes, and so the hashes that they always had.
		files = files.withPlainText(tidy.CodeOrShader)
	}
	r.Files = files
	r.Hash = hashRepro(r)
	return r, nil
}

// Case finds a case by name.
func (r *Repro) Case(name string) (Case, bool) {
	i := slices.IndexFunc(r.Cases, func(c Case) bool { return c.Name == name })
	if i < 0 {
		return Case{}, false
	}
	return r.Cases[i], true
}

// Sources are the files that commands see. The manifest is not among them, so its prose cannot
// affect a run.
func (r *Repro) Sources() Files {
	sources := maps.Clone(r.Files)
	delete(sources, ManifestName)
	return sources
}
