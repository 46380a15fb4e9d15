package stacks

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"gpurepro/repro"
)

// maxFramesInAll keeps a step's end within an event, even with the longest names.
const maxFramesInAll = 600

// A Folder is where a repro was built and run.
type Folder struct {
	Repro  *repro.Repro
	Path   string
	Redact func(string) string
}

// Publish makes stacks fit for the evidence: with no path from outside the repro, grouped, and within the limits.
// Those of a GPU and those with a line of the reporter's come first.
func (f Folder) Publish(found []repro.Stack) []repro.Stack {
	var grouped []repro.Stack
	for _, s := range found {
		s = f.clean(s)
		same := slices.IndexFunc(grouped, func(other repro.Stack) bool {
			other.Threads = 0
			return reflect.DeepEqual(s, other)
		})
		if same >= 0 {
			grouped[same].Threads = max(grouped[same].Threads, 1) + 1
		} else if len(s.Frames) > 0 {
			grouped = append(grouped, s)
		}
	}
	slices.SortStableFunc(grouped, func(a, b repro.Stack) int { return cmp.Compare(f.rank(a), f.rank(b)) })
	frames := 0
	for i, s := range grouped {
		frames += len(s.Frames)
		if i == repro.MaxStacks || frames > maxFramesInAll {
			return grouped[:i]
		}
	}
	return grouped
}

func (f Folder) rank(s repro.Stack) int {
	switch {
	case s.Kind == repro.DeviceStack:
		return 0
	case slices.ContainsFunc(s.Frames, f.Repro.Wrote):
		return 1
	}
	return 2
}

func (f Folder) clean(s repro.Stack) repro.Stack {
	s.Fault, s.Process, s.Kernel = f.text(s.Fault), f.text(s.Process), f.text(BareName(s.Kernel))
	s.Block, s.Thread = f.text(s.Block), f.text(s.Thread)
	frames := make([]repro.Frame, len(s.Frames))
	for i, frame := range s.Frames {
		frames[i] = f.cleanFrame(frame, s.Kind)
	}
	s.Frames, s.Omitted = f.shorten(frames)
	return s
}

func (f Folder) cleanFrame(frame repro.Frame, kind repro.StackKind) repro.Frame {
	file, library := lastPart(frame.File), lastPart(frame.Library)
	builtHere := frame.Library == "" || strings.HasPrefix(frame.Library, f.Path+"/")
	inside, within := strings.CutPrefix(path.Clean(frame.File), f.Path+"/")
	_, namesake := f.Repro.Files[file]
	switch {
	case within && (builtHere || kind == repro.PythonStack):
		file, library = inside, ""
	case builtHere && frame.File != "" && !path.IsAbs(frame.File):
		file, library = cmp.Or(f.onlyFileEnding(path.Clean(frame.File)), file), ""
	case builtHere && namesake: // It would pass for the repro's own file.
		file, library, frame.Line = "", "", 0
	case builtHere:
		library = ""
	}
	return repro.Frame{
		Function: f.text(BareName(frame.Function)), File: f.text(file), Line: frame.Line, Library: f.text(library),
	}
}

// onlyFileEnding is for tools that give only the end of a path.
func (f Folder) onlyFileEnding(end string) string {
	names := slices.DeleteFunc(f.Repro.Files.Names(), func(name string) bool {
		return !strings.HasSuffix("/"+name, "/"+end)
	})
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// shorten keeps the innermost frames, and as many from the reporter's first line on, or else the outermost.
func (f Folder) shorten(frames []repro.Frame) (kept []repro.Frame, omitted int) {
	const half = repro.MaxFrames / 2
	if len(frames) <= repro.MaxFrames {
		return frames, 0
	}
	from := len(frames) - half
	if own := slices.IndexFunc(frames, f.Repro.Wrote); own >= half {
		from = min(from, own)
	} else if len(frames) > maxRead-half { // The outermost were never read.
		from = half
	}
	return slices.Concat(frames[:half], frames[from:from+half]), from - half
}

func (f Folder) text(text string) string {
	text = f.Redact(text)
	return strings.ToValidUTF8(text[:min(len(text), repro.MaxStackBytes)], "")
}

func lastPart(file string) string { return file[strings.LastIndexByte(file, '/')+1:] }
