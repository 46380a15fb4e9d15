package stacks

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpurepro/repro"
)

// A thread is a host's, as a debugger lists it.
type thread struct {
	id     int // the kernel's
	frames []frame
}

type frame struct {
	repro.Frame
	address uint64 // 0 if the debugger gave none
}

// A mapping is a file in a process's memory.
type mapping struct {
	from, to uint64
	file     string
}

var mappingLine = regexp.MustCompile(`(?m)^([0-9a-f]+)-([0-9a-f]+) ..x. \S+ \S+ \d+ +(\S.*?)(?: \(deleted\))?$`)

func readMaps(text string) []mapping {
	var mapped []mapping
	for _, m := range mappingLine.FindAllStringSubmatch(text, -1) {
		mapped = append(mapped, mapping{from: hex(m[1]), to: hex(m[2]), file: m[3]})
	}
	return mapped
}

// located gives each frame the file that its code is in, which gdb leaves out wherever it knows a line.
func (t thread) located(mapped []mapping) []repro.Frame {
	var frames []repro.Frame
	for _, f := range withoutIntruders(t.frames) {
		holds := func(m mapping) bool { return m.from <= f.address && f.address < m.to }
		if i := slices.IndexFunc(mapped, holds); i >= 0 {
			f.Library = mapped[i].file
		}
		frames = append(frames, f.Frame)
	}
	return frames
}

// withoutIntruders drops the frames of a call that a debugger made, and of a handler that only raised its signal again.
func withoutIntruders(frames []frame) []frame {
	raises := false
	for i, f := range frames {
		if f.Function == "<function called from gdb>" || f.Function == "<signal handler called>" && raises {
			return frames[i+1:]
		}
		raises = (raises || strings.HasSuffix(f.Function, "raise")) && !strings.HasSuffix(f.Function, "abort")
	}
	return frames
}

func hex(text string) uint64 {
	value, _ := strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 64)
	return value
}

// Number is 0 for a text that is none.
func Number(text string) int {
	value, _ := strconv.Atoi(text)
	return value
}
