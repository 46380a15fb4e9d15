// Package listing holds the PTX and SASS of a build, as a run keeps them, and writes and compares them.
package listing

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"gpurepro/repro"
)

const (
	// Artifact names the file in which a step keeps its Listing, as JSON.
	Artifact = "generated-code.json"
	// MaxBytes and MaxKernels bound one listing.
	MaxBytes   repro.Size = 2 << 20
	MaxKernels            = 200
	// maxLines is more than an honest listing of MaxBytes can have.
	maxLines = int(MaxBytes) / 12
)

// A Listing is the device code of one build.
type Listing struct {
	Kernels []Kernel `json:"kernels"`           // the repro's own come first
	Omitted int      `json:"omitted,omitempty"` // how many more the build has
}

// A Kernel is its figures with its code.
type Kernel struct {
	repro.Kernel
	SASS []Line `json:"sass,omitempty"`
	PTX  []Line `json:"ptx,omitempty"`
}

// A Line is an instruction, a label or a declaration. It has no encoding.
type Line struct {
	Text    string `json:"text"`
	Address string `json:"address,omitempty"` // in hexadecimal, for an instruction of SASS
	Place
}

// A Place is a line in one of the repro's files. It is the zero value when unknown.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Form is one of the two languages in which a kernel is kept.
type Form string

// The forms.
const (
	SASS Form = "sass"
	PTX  Form = "ptx"
)

// Name is the form as people write it.
func (f Form) Name() string { return strings.ToUpper(string(f)) }

// In returns the kernel's code in one form.
func (k Kernel) In(form Form) []Line {
	if form == PTX {
		return k.PTX
	}
	return k.SASS
}

// HasPlaces reports whether some of the lines are tied to the source.
func HasPlaces(lines []Line) bool {
	return slices.ContainsFunc(lines, func(l Line) bool { return l.File != "" })
}

// Of reads a case's listing from a record that has its artifacts. They came from someone else's machine.
func Of(record *repro.Record, code repro.GeneratedCode) (Listing, error) {
	var all Listing
	content := record.Step(code.Step).Content(Artifact)
	// Counting first keeps a list of empty objects from taking many times its size in memory.
	fits := repro.Size(len(content)) <= MaxBytes && strings.Count(string(content), ",") <= 2*maxLines
	if !fits || json.Unmarshal(content, &all) != nil || len(all.Kernels) > MaxKernels {
		return Listing{}, &repro.Problem{Message: "the generated code that this run's machine sent is damaged"}
	}
	c, _ := record.Repro.Case(code.Case)
	return all.RunBy(c.Run), nil
}

var commandWord = regexp.MustCompile(`[\w.+-]+`)

// RunBy leaves out the build's other programs, if the command names some. Shared libraries stay.
func (l Listing) RunBy(command string) Listing {
	words := commandWord.FindAllString(command, -1)
	named := func(k Kernel) bool { return slices.Contains(words, path.Base(k.Program)) }
	if slices.ContainsFunc(l.Kernels, named) {
		l.Kernels = slices.DeleteFunc(slices.Clone(l.Kernels), func(k Kernel) bool {
			return !named(k) && !strings.Contains(path.Base(k.Program)+".", ".so.")
		})
	}
	return l
}

// Summary is what a result says of the listing.
func (l Listing) Summary(caseName, suspect string) repro.GeneratedCode {
	code := repro.GeneratedCode{Case: caseName, Suspect: suspect, Total: len(l.Kernels)}
	for _, k := range l.Kernels[:min(len(l.Kernels), repro.MaxSummarizedKernels)] {
		code.Kernels = append(code.Kernels, k.Kernel)
	}
	return code
}
