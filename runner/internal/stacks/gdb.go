package stacks

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"gpurepro/repro"
)

var (
	miThread = regexp.MustCompile(`\{id="(\d+)",target-id="[^"]*?(?:LWP|process) (\d+)`)
	miStack  = regexp.MustCompile(`(?m)^(\d+)\^done,stack=\[(.*)`)
	miField  = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*")`)

	textThread = regexp.MustCompile(`(?m)^Thread \d+ \(.*?(?:LWP|process) (\d+).*$`)
	textFrame  = regexp.MustCompile(`(?m)^#\d+ +(?:(0x[0-9a-f]+) in )?` +
		`(?:(<[a-z ]+>)|(.+?) \((?:[^()\n]*\.\.\.)?\)(?: at (.+?):(\d+).*| from .+)?)$`)
)

// readMI reads gdb's machine interface: a list of threads, and each one's frames under its number.
func readMI(text string) []thread {
	ids := map[string]int{}
	for _, m := range miThread.FindAllStringSubmatch(text, -1) {
		ids[m[1]] = Number(m[2])
	}
	var threads []thread
	for _, stack := range miStack.FindAllStringSubmatch(text, -1) {
		var frames []map[string]string
		for _, field := range miField.FindAllStringSubmatch(stack[2], -1) {
			if field[1] == "level" || frames == nil {
				frames = append(frames, map[string]string{})
			}
			frames[len(frames)-1][field[1]], _ = strconv.Unquote(field[2])
		}
		t := thread{id: ids[stack[1]]}
		for _, f := range frames {
			place := repro.Frame{Function: f["func"], File: cmp.Or(f["fullname"], f["file"]), Line: Number(f["line"])}
			t.frames = append(t.frames, frame{Frame: place, address: hex(f["addr"])})
		}
		threads = append(threads, t)
	}
	return threads
}

// readThreads reads the text of "thread apply all backtrace".
func readThreads(text string) []thread {
	var threads []thread
	traces := textThread.Split(text, -1)
	for i, m := range textThread.FindAllStringSubmatch(text, -1) {
		threads = append(threads, thread{id: Number(m[1]), frames: readBacktrace(traces[i+1])})
	}
	return threads
}

func readBacktrace(text string) []frame {
	var frames []frame
	for _, m := range textFrame.FindAllStringSubmatch(strings.ReplaceAll(text, "\r", ""), -1) {
		place := repro.Frame{Function: m[2] + m[3], File: m[4], Line: Number(m[5])}
		frames = append(frames, frame{Frame: place, address: hex(m[1])})
	}
	return frames
}

// Backtrace reads the text of gdb's command of that name.
func Backtrace(text string) []repro.Frame { return thread{frames: readBacktrace(text)}.located(nil) }
