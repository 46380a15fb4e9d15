package stackview

import (
	"fmt"
	"slices"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

const (
	maxCallers   = 2 // of the repro's innermost frame, in brief
	maxInnermost = 6 // frames in brief, of a stack that has none of the repro's
	maxLibraries = 3 // that a fold names
)

// A Row is a frame, or a remark that stands for several.
type Row struct {
	repro.Frame
	Remark string
}

func (r Row) String() string {
	if r.Remark != "" {
		return "… " + r.Remark
	}
	return r.Frame.String()
}

// Whole has every frame that was recorded.
func Whole(s repro.Stack) []Row {
	rows := rowsOf(s.Frames)
	if s.Omitted > 0 {
		rows = append(rows, Row{Remark: count(s.Omitted) + " from the middle not recorded"})
	}
	return rows
}

// Brief goes down to the repro's own line and its nearest callers, with the frames of libraries above it folded.
func Brief(s repro.Stack) []Row {
	origin := s.Origin()
	if origin == 0 {
		return briefFromOrigin(s)
	}
	raising := s.Frames[:origin]
	s.Frames = s.Frames[origin:]
	return append(foldAllBut(raising, func(i int) bool { return i == origin-1 }), briefFromOrigin(s)...)
}

func briefFromOrigin(s repro.Stack) []Row {
	own := s.FirstOwn()
	if own < 0 { // The outermost frames only start the thread.
		telling := func(i int) bool { return i == 0 || i < maxInnermost && s.Frames[i].Function != "" }
		return foldAllBut(s.Frames, telling)
	}
	end := own + 1
	for end < len(s.Frames) && end <= own+maxCallers && s.Frames[end].Own {
		end++
	}
	return append(fold(s.Frames[:own]), rowsOf(s.Frames[own:end])...)
}

// fold keeps the first two frames that have names, and the last frame, which is the call into the library.
func fold(frames []repro.Frame) []Row {
	named := 0
	return foldAllBut(frames, func(i int) bool {
		if frames[i].Function != "" && named < 2 {
			named++
			return true
		}
		return i == len(frames)-1
	})
}

// foldAllBut asks of each frame in turn whether to keep it, and folds the runs between those that are kept.
func foldAllBut(frames []repro.Frame, keep func(index int) bool) []Row {
	var rows []Row
	from := 0
	for i, f := range frames {
		if keep(i) {
			rows, from = append(append(rows, foldRun(frames[from:i])...), Row{Frame: f}), i+1
		}
	}
	return append(rows, foldRun(frames[from:])...)
}

func foldRun(frames []repro.Frame) []Row {
	if len(frames) < 2 {
		return rowsOf(frames)
	}
	var libraries []string
	for _, f := range frames {
		if f.Library != "" && !slices.Contains(libraries, f.Library) {
			libraries = append(libraries, f.Library)
		}
	}
	if len(libraries) > maxLibraries {
		libraries = append(libraries[:maxLibraries-1], "others")
	}
	remark := count(len(frames))
	if len(libraries) > 0 {
		remark += " in " + words.List(libraries)
	}
	return []Row{{Remark: remark}}
}

func rowsOf(frames []repro.Frame) []Row {
	var rows []Row
	for _, f := range frames {
		rows = append(rows, Row{Frame: f})
	}
	return rows
}

func count(frames int) string {
	if frames == 1 {
		return "1 frame"
	}
	return fmt.Sprintf("%d frames", frames)
}
