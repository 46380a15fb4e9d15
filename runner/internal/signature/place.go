package signature

import (
	"cmp"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/reduce"
)

// maxSites leaves out the outer frames of a deep stack.
const maxSites = 8

// A Site is a line of the original.
type Site struct {
	File string
	Line int
}

// A Place is where a program crashed or hung.
type Place struct {
	fault    string
	onDevice bool
	// library is the one in which it crashed, and function is the innermost of the repro's own.
	library, function string
	sites             []Site // of the repro's own frames, innermost first
	loose             bool   // the sites and the library varied, and do not count
}

// PlaceOf reads the most telling of a case's stacks, which comes first. It returns nil if there is none.
// A program that spins may be caught anywhere in its loop, so the loop is its place.
func PlaceOf(stacks []repro.Stack, program *reduce.Program) *Place {
	if len(stacks) == 0 || len(stacks[0].Frames) == 0 {
		return nil
	}
	stack := stacks[0]
	stack.Frames = stack.Frames[stack.Origin():]
	place := &Place{fault: stack.Fault, onDevice: stack.Kind == repro.DeviceStack}
	own := slices.DeleteFunc(slices.Clone(stack.Frames), func(f repro.Frame) bool { return !f.Own })
	inLoop := slices.IndexFunc(own, func(f repro.Frame) bool { return program.LoopAround(f.File, f.Line) > 0 })
	if stack.Fault != "" {
		place.library = stack.Frames[0].Library
	} else if inLoop == 0 || inLoop > 0 && stack.Frames[0].Own {
		own = own[inLoop:]
		own[0].Line = program.LoopAround(own[0].File, own[0].Line)
	}
	for _, f := range own {
		place.function = cmp.Or(place.function, f.Function)
		place.sites = append(place.sites, Site{File: f.File, Line: f.Line})
	}
	place.function = cmp.Or(place.function, stack.Kernel, stack.Frames[0].Function)
	place.sites = slices.Compact(place.sites)
	place.sites = place.sites[:min(len(place.sites), maxSites)]
	return place
}

// AsOriginal gives the frames in a candidate's stacks the numbers that their lines had at the start.
func AsOriginal(stacks []repro.Stack, c reduce.Candidate) []repro.Stack {
	stacks = slices.Clone(stacks)
	for i := range stacks {
		stacks[i].Frames = slices.Clone(stacks[i].Frames)
		for j, f := range stacks[i].Frames {
			stacks[i].Frames[j].Line = c.OriginalLine(f.File, f.Line)
		}
	}
	return stacks
}

// Matches is false for nil.
func (p *Place) Matches(other *Place) bool {
	if other == nil || p.fault != other.fault || p.onDevice != other.onDevice || p.function != other.function {
		return false
	}
	return p.loose || p.library == other.library && slices.Equal(p.sites, other.sites)
}

// LoosenTo asks for no more than the function, if the original was seen at another line too. It reports whether
// even that is the same.
func (p *Place) LoosenTo(other *Place) bool {
	if !p.Matches(other) {
		p.loose, p.sites = true, nil
	}
	return p.Matches(other)
}
