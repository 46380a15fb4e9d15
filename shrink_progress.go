package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sys/unix"

	"gpurepro/repro"
)

// quietSearchTime is how long a log may go without a line while the search finds nothing smaller.
const quietSearchTime = 30 * time.Second

// searchProgress keeps one line up to date on a terminal. Elsewhere it prints a line for each better candidate.
type searchProgress struct {
	to             io.Writer
	terminal       bool
	began, printed time.Time
	lines          int
}

func newSearchProgress(to *os.File) *searchProgress {
	_, noTerminal := unix.IoctlGetTermios(int(to.Fd()), unix.TCGETS)
	return &searchProgress{to: to, terminal: noTerminal == nil}
}

func (s *searchProgress) show(p repro.ShrinkProgress) {
	if s.began.IsZero() {
		s.began = time.Now()
		if p.Done {
			s.terminal = false
			return
		}
	}
	text := fmt.Sprintf("shrinking … %d of %d lines left, %s tried (%s)", p.Lines, p.StartLines,
		english.Plural(p.Tried, "candidate", ""), time.Since(s.began).Round(time.Second))
	switch {
	case s.terminal && p.Done:
		fmt.Fprintf(s.to, "\r%s\x1b[K\n", text)
	case s.terminal:
		fmt.Fprintf(s.to, "\r%s\x1b[K", text)
	case p.Done || p.Lines != s.lines || time.Since(s.printed) > quietSearchTime:
		fmt.Fprintln(s.to, text)
		s.lines, s.printed = p.Lines, time.Now()
	}
}

func printShrink(to io.Writer, found *repro.ShrinkResult, folder string) {
	if found == nil {
		return
	}
	if !found.Smaller {
		fmt.Fprintln(to, "\nNothing was written.", printable(found.Reason))
		return
	}
	fmt.Fprintf(to, "\n%s has %d of %d lines, in %d of %s. %s\n", folder, found.Lines, found.StartLines,
		found.Files, english.Plural(found.StartFiles, "file", ""), printable(found.Reason))
	for _, name := range slices.Sorted(maps.Keys(found.Lowered)) {
		fmt.Fprintf(to, "%s was lowered to %s.\n", name, found.Lowered[name])
	}
	if found.Confirmed {
		fmt.Fprintln(to, "A full run of it showed the same bug.")
	} else {
		fmt.Fprintf(to, "No full run has confirmed it. Before you post it, check it with: gpurepro run %s\n", folder)
	}
}
