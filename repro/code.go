package repro

import (
	"errors"
	"fmt"
	"slices"
)

// The limits on what a result says of generated code. The listing has the rest.
const (
	MaxSummarizedKernels = 8   // for one case
	MaxKernelTextBytes   = 300 // of a kernel's name, program or remark
)

// GeneratedCode sums up the device code in a case's build. An artifact of its step has the whole listing.
type GeneratedCode struct {
	Case    string   `json:"case"`
	Suspect string   `json:"suspect,omitempty"` // one that changed the build, and made the symptom vanish
	Step    int      `json:"step,omitempty"`    // set in a Result
	Kernels []Kernel `json:"kernels"`           // the first few, starting with the repro's own
	Total   int      `json:"total"`             // how many the listing has for this case
}

// A Kernel is a kernel or a separately compiled device function, for one architecture.
type Kernel struct {
	Name    string `json:"name"`
	Program string `json:"program"` // the built file that holds it
	Arch    string `json:"arch"`    // such as sm_90

	// These are zero for a kernel that has only PTX.
	Instructions int  `json:"instructions"`
	Registers    int  `json:"registers"`
	Shared       Size `json:"shared"` // static shared memory, for each block
	Stack        Size `json:"stack"`  // for each thread

	Spills *Spills `json:"spills,omitempty"` // nil when unknown
	Remark string  `json:"remark,omitempty"` // a sentence on why it lacks its SASS or its lines
}

// Spills are the bytes that the compiler moved between registers and local memory.
type Spills struct {
	Stores Size `json:"stores"`
	Loads  Size `json:"loads"`
}

func (s *Spills) String() string {
	switch {
	case s == nil:
		return "unknown"
	case *s == Spills{}:
		return "none"
	}
	return fmt.Sprintf("%s stored and %s loaded", s.Stores, s.Loads)
}

// Label names the case, and the suspect if there is one.
func (g GeneratedCode) Label() string {
	if g.Suspect == "" {
		return g.Case
	}
	return g.Case + " with " + g.Suspect
}

// Describe gives a kernel's figures on one line.
func (k Kernel) Describe() string {
	if k.Instructions == 0 {
		return k.Arch + ", PTX only"
	}
	return fmt.Sprintf("%s, %d instructions, %d registers, shared memory %s, stack %s, spills %s",
		k.Arch, k.Instructions, k.Registers, k.Shared, k.Stack, k.Spills)
}

// CodeOf finds the generated code of a case, under a suspect or with none.
func (r Result) CodeOf(caseName, suspect string) (code GeneratedCode, found bool) {
	i := slices.IndexFunc(r.Code, func(g GeneratedCode) bool { return g.Case == caseName && g.Suspect == suspect })
	if i < 0 {
		return code, false
	}
	return r.Code[i], true
}

// maxCodeOfSuspects bounds a result, since an agent says which suspects it tried.
const maxCodeOfSuspects = 8

// generatedCode lists the cases in the manifest's order, and then the suspects.
func (r *Record) generatedCode() []GeneratedCode {
	var found Result
	for _, step := range r.Steps {
		if step.End == nil {
			continue
		}
		for _, code := range step.End.Code {
			_, known := found.CodeOf(code.Case, code.Suspect)
			if !known && len(found.Code) < len(r.Repro.Cases)+maxCodeOfSuspects {
				code.Step = step.Number
				found.Code = append(found.Code, code)
			}
		}
	}
	rank := func(code GeneratedCode) int {
		if code.Suspect != "" {
			return len(r.Repro.Cases)
		}
		return slices.IndexFunc(r.Repro.Cases, func(c Case) bool { return c.Name == code.Case })
	}
	slices.SortStableFunc(found.Code, func(a, b GeneratedCode) int { return rank(a) - rank(b) })
	return found.Code
}

func (r *Record) checkCode(all []GeneratedCode) error {
	tooLong := func(k Kernel) bool {
		return max(len(k.Name), len(k.Program), len(k.Arch), len(k.Remark)) > MaxKernelTextBytes
	}
	for _, code := range all {
		if err := r.checkPurpose(Purpose{Case: code.Case, Suspect: code.Suspect}); err != nil {
			return err
		}
		if len(code.Kernels) > MaxSummarizedKernels || slices.ContainsFunc(code.Kernels, tooLong) {
			return errors.New("the summary of its generated code is too long")
		}
	}
	return nil
}
