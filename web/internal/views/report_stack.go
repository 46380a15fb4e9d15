package views

import (
	"bytes"
	"cmp"
	"slices"

	"gpurepro/internal/stackview"
	"gpurepro/repro"
)

const (
	// stackBytes is how much the section of stacks may take, where each row counts as its text and rowBytes.
	stackBytes = 20 << 10
	rowBytes   = 60

	maxFunctionBytes = 160
	maxPlaceBytes    = 80
)

// shownStacks gives the stacks that fit the section, and counts the rest. The cases take turns, so that each has its
// most telling ones.
func (e evidence) shownStacks() (byCase map[string][]repro.Stack, left int) {
	byCase = map[string][]repro.Stack{}
	budget := stackBytes
	for turn := range repro.MaxStacks {
		for _, c := range e.stacks {
			if turn >= len(c.All) {
				continue
			}
			if size := shownSize(c.All[turn]); size <= budget {
				budget -= size
				byCase[c.Name] = append(byCase[c.Name], c.All[turn])
			} else {
				left++
			}
		}
	}
	return byCase, left
}

func shownSize(s repro.Stack) int {
	size := 4*rowBytes + min(len(stackview.Title(s)), maxLabel)
	for _, f := range s.Frames {
		size += rowBytes + min(len(f.Function), maxFunctionBytes) + min(len(f.File), maxPlaceBytes) +
			min(len(f.Library), maxPlaceBytes)
	}
	return size
}

func functionName(f repro.Frame) string {
	return safeTextUpTo(cmp.Or(f.Function, "unnamed"), maxFunctionBytes)
}

// frameLink leads to an own frame's line, or to its file if the page does not show that line.
func (e evidence) frameLink(f repro.Frame) string {
	files := e.Record.Repro.Files
	id := fileID(files, f.File)
	if _, withheld := e.withheld[f.File]; withheld || f.Line > countLines(files[f.File]) {
		return "#" + id
	}
	return "#" + sourceLineID(id, f.Line)
}

func countLines(content []byte) int {
	return bytes.Count(bytes.TrimSuffix(content, []byte("\n")), []byte("\n")) + 1
}

// stackMarks says, by line of a file, which leading stacks entered the repro there.
func (e evidence) stackMarks(file string) map[int][]string {
	marks := map[int][]string{}
	for _, c := range e.stacks {
		for _, s := range c.Leading {
			own := s.FirstOwn()
			if own < 0 || s.Frames[own].File != file {
				continue
			}
			text := safeTextUpTo(cmp.Or(c.All[0].Fault, "Hangs"), maxPlaceBytes) + " here"
			if s.Kind != repro.DeviceStack && c.All[0].Kind == repro.DeviceStack {
				text = "The host was here"
			}
			if len(e.result.Cases) > 1 {
				text += ", in " + c.Name
			}
			if line := s.Frames[own].Line; !slices.Contains(marks[line], text) {
				marks[line] = append(marks[line], text)
			}
		}
	}
	return marks
}

// gaveStacks reports whether the result's stacks came from a step.
func (e evidence) gaveStacks(step *repro.Step) bool {
	return slices.ContainsFunc(e.result.Stacks, func(s repro.Stack) bool { return s.Step == step.Number })
}
