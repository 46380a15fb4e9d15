package repro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// The most that one step may report. A runner shortens what it found to fit.
const (
	MaxStacks     = 32
	MaxFrames     = 64
	MaxStackBytes = 300 // of any one text in a stack
)

// StackKind says what kind of thread a stack is of.
type StackKind string

// The kinds of stack.
const (
	HostStack   StackKind = "host"
	DeviceStack StackKind = "device"
	PythonStack StackKind = "python"
)

// A Stack has the frames of one thread, or of several that stood in the same place. It never has
// arguments, memory or a path outside the repro.
type Stack struct {
	Case   string    `json:"case"`
	Kind   StackKind `json:"kind"`
	Frames []Frame   `json:"frames"`         // innermost first
	Step   int       `json:"step,omitempty"` // set in a result

	// Fault is the signal or the GPU exception. It is empty for a thread that had not ended at a hang.
	Fault   string `json:"fault,omitempty"`
	Process string `json:"process,omitempty"` // the program's name
	Threads int    `json:"threads,omitempty"` // how many had these frames, if more than one
	Omitted int    `json:"omitted,omitempty"` // frames left out of the middle, as in an endless recursion

	// These are for a device's stack. A block and a thread are coordinates, as in "(1,0,0)".
	Kernel string `json:"kernel,omitempty"`
	Block  string `json:"block,omitempty"`
	Thread string `json:"thread,omitempty"`
}

// A Frame is one call in a stack. Whatever is not known is empty.
type Frame struct {
	Function string `json:"function"`
	// File is relative to the repro in one of its own frames. In a library's it is only the last part of a path.
	File string `json:"file"`
	Line int    `json:"line"`
	// Library is the shared library or Python package that the frame is in. It is empty in the repro's own.
	Library string `json:"library"`
	// Own is set in a result, on a frame that is at a line of one of the repro's files.
	Own bool `json:"own,omitempty"`
}

// Wrote reports whether a frame is at a line of one of the repro's files.
func (r *Repro) Wrote(f Frame) bool {
	_, found := r.Files[f.File]
	return found && f.Line > 0 && f.Library == ""
}

func checkStacks(stacks []Stack) error {
	if len(stacks) > MaxStacks {
		return errors.New("it has too many stacks")
	}
	for _, s := range stacks {
		longest := max(len(s.Fault), len(s.Process), len(s.Kernel), len(s.Block), len(s.Thread))
		for _, f := range s.Frames {
			longest = max(longest, len(f.Function), len(f.File), len(f.Library))
		}
		known := slices.Contains([]StackKind{HostStack, DeviceStack, PythonStack}, s.Kind)
		if !known || len(s.Frames) > MaxFrames || longest > MaxStackBytes {
			return errors.New("a stack is of an unknown kind, or too large")
		}
	}
	return nil
}

// stacks gives each case those of its last step that has any, since a later try is made only to get better ones.
func (r *Record) stacks() []Stack {
	var all []Stack
	for _, c := range r.Repro.Cases {
		for _, step := range slices.Backward(r.Steps) {
			if step.Case != c.Name || step.Suspect != "" || step.End == nil || len(step.End.Stacks) == 0 {
				continue
			}
			for _, s := range step.End.Stacks {
				s.Case, s.Step = c.Name, step.Number
				all = append(all, r.Repro.markOwn(s))
			}
			break
		}
	}
	return all
}

func (r *Repro) markOwn(s Stack) Stack {
	s.Frames = slices.Clone(s.Frames)
	for i, f := range s.Frames {
		s.Frames[i].Own = r.Wrote(f)
	}
	return s
}

// FirstOwn is the index of the innermost frame that is Own, or -1.
func (s Stack) FirstOwn() int { return slices.IndexFunc(s.Frames, func(f Frame) bool { return f.Own }) }

// signalRaisers are the functions of the C and C++ libraries through which a program ends itself.
var signalRaisers = []string{
	"raise", "gsignal", "abort", "__assert_fail", "__libc_message", "__libc_message_impl", "malloc_printerr",
	"std::terminate", "__cxa_throw",
}

// Origin is the index of the frame in which the trouble began. That is the innermost, unless the program raised
// the signal itself. Then it is the one that gave up, since the frames inside it are the same for every abort.
func (s Stack) Origin() (index int) {
	for i, f := range s.Frames[:max(len(s.Frames)-1, 0)] {
		if f.Own {
			break
		}
		if s.Fault != "" && slices.Contains(signalRaisers, f.Function) {
			index = i + 1
		}
	}
	return index
}

// StacksOf gives a case's stacks, the most telling first: a thread with a fault, then a device's, and then one that
// is in the repro's own code.
func (r Result) StacksOf(caseName string) []Stack {
	rank := func(s Stack) (score int) {
		for _, good := range []bool{s.Fault != "", s.Kind == DeviceStack, s.FirstOwn() >= 0} {
			score *= 2
			if good {
				score++
			}
		}
		return score
	}
	stacks := slices.DeleteFunc(slices.Clone(r.Stacks), func(s Stack) bool { return s.Case != caseName })
	slices.SortStableFunc(stacks, func(a, b Stack) int { return rank(b) - rank(a) })
	return stacks
}

// Sentence says what happened and where, for the most telling of a case's stacks.
func (s Stack) Sentence() string { return cmp.Or(s.Fault, "It hangs") + " " + s.Place() + "." }

// Place says where a result's thread stood, as in "in memcpy (libc.so.6), called from copy at main.c:12".
func (s Stack) Place() string {
	s.Frames = s.Frames[s.Origin():]
	own := s.FirstOwn()
	named := slices.IndexFunc(s.Frames, func(f Frame) bool { return f.Function != "" })
	if s.Fault == "" && own > 0 && s.Frames[own-1].Function != "" {
		named = own - 1 // The call that waits says more than the system call at the bottom of it.
	}
	switch {
	case own >= 0 && (named < 0 || own <= named):
		return "in " + s.Frames[own].String()
	case own >= 0:
		return "in " + s.Frames[named].String() + ", called from " + s.Frames[own].String()
	case len(s.Frames) > 0:
		return "in " + s.Frames[max(named, 0)].String()
	}
	return "at an unknown place"
}

// String gives all that is known of the frame.
func (f Frame) String() string {
	text := cmp.Or(f.Function, "an unnamed function")
	if f.File != "" && f.Line > 0 {
		text += fmt.Sprintf(" at %s:%d", f.File, f.Line)
	}
	if f.Library != "" {
		text += " (" + f.Library + ")"
	}
	return text
}
