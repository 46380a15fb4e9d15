package stacks

import (
	"encoding/json"
	"regexp"
	"strings"

	"gpurepro/repro"
)

var (
	pythonThread  = regexp.MustCompile(`^(Current thread|Thread|Stack) .*\(most recent call first\):$`)
	pythonFrame   = regexp.MustCompile(`^  File "(.*)", line (\d+|\?+) in (.*)$`)
	pythonPackage = regexp.MustCompile(`.*/(?:site|dist)-packages/([^/.]+)`)
)

// ReadFaultHandler finds what Python's fault handler printed. With a signal, it returns only the thread that got it.
func ReadFaultHandler(output, signal string) []repro.Stack {
	var found []repro.Stack
	wanted := false
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		if frame := pythonFrame.FindStringSubmatch(line); frame != nil && wanted {
			last := &found[len(found)-1]
			last.Frames = append(last.Frames, inPython(frame[3], frame[1], Number(frame[2])))
			continue
		}
		header := pythonThread.FindStringSubmatch(line)
		wanted = header != nil && (signal == "" || header[1] != "Thread")
		if wanted {
			found = append(found, repro.Stack{Kind: repro.PythonStack, Fault: signal})
		}
	}
	return found
}

func readPySpy(text string) []repro.Stack {
	var threads []struct {
		Frames []struct {
			Name, Filename string
			Line           int
		}
	}
	json.Unmarshal([]byte(text), &threads) // It prints nothing for a Python that it does not know.
	var found []repro.Stack
	for _, t := range threads {
		stack := repro.Stack{Kind: repro.PythonStack}
		for _, f := range t.Frames {
			stack.Frames = append(stack.Frames, inPython(f.Name, f.Filename, f.Line))
		}
		found = append(found, stack)
	}
	return found
}

// inPython names a library for every frame. Folder.Publish takes it away from the repro's own.
func inPython(function, file string, line int) repro.Frame {
	frame := repro.Frame{Function: function, File: file, Line: line, Library: "python"}
	if m := pythonPackage.FindStringSubmatch(file); m != nil {
		frame.Library = m[1]
	}
	return frame
}
