package stacks

import (
	"regexp"

	"gpurepro/repro"
)

var (
	elfutilsThread = regexp.MustCompile(`(?m)^TID (\d+):$`)
	elfutilsFrame  = regexp.MustCompile(`(?m)^#\d+ +(0x[0-9a-f]+) *(.*)(?:\n    (.+?):(\d+)(?::\d+)?$)?`)
)

// readElfutils reads eu-stack's text, since it has no other form.
func readElfutils(text string) []thread {
	var threads []thread
	traces := elfutilsThread.Split(text, -1)
	for i, header := range elfutilsThread.FindAllStringSubmatch(text, -1) {
		t := thread{id: Number(header[1])}
		for _, m := range elfutilsFrame.FindAllStringSubmatch(traces[i+1], -1) {
			place := repro.Frame{Function: m[2], File: m[3], Line: Number(m[4])}
			t.frames = append(t.frames, frame{Frame: place, address: hex(m[1])})
		}
		threads = append(threads, t)
	}
	return threads
}
