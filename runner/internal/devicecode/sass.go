package devicecode

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"gpurepro/internal/listing"
	"gpurepro/repro"
)

// A function is the code of one symbol in one form, for one architecture.
type function struct {
	symbol, arch string
	lines        []listing.Line
	isEntry      bool // known only for PTX
}

// A Locator turns a path that a compiler recorded into one of the repro's files, or else into "".
type Locator func(path string) string

func (locate Locator) place(path, line string) listing.Place {
	file := locate(path)
	if file == "" {
		return listing.Place{}
	}
	return listing.Place{File: file, Line: number(line)}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

var (
	sassSection     = regexp.MustCompile(`^\.section\s+\.text\.([^,]+)`)
	sassPlace       = regexp.MustCompile(`^//## File "(.*?)", line (\d+)`)
	sassInstruction = regexp.MustCompile(`^/\*([0-9a-f]+)\*/\s*(.*)`)
	sassLabel       = regexp.MustCompile(`\.L_(x_)?\d+`)
)

// readSASS reads what nvdisasm prints. Inlined code has a chain of places, of which it takes the repro's innermost.
func readSASS(text, arch string, locate Locator) []*function {
	var all []*function
	var place listing.Place
	current, inChain := &function{}, false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if m := sassInstruction.FindStringSubmatch(line); m != nil {
			instruction := strings.Replace(strings.Join(strings.Fields(m[2]), " "), " ;", ";", 1)
			current.lines = append(current.lines, listing.Line{Text: instruction, Address: m[1], Place: place})
			inChain = false
		} else if m := sassPlace.FindStringSubmatch(line); m != nil {
			if !inChain || place.File == "" {
				place = locate.place(m[1], m[2])
			}
			inChain = true
		} else if m := sassSection.FindStringSubmatch(line); m != nil {
			current, place = &function{symbol: m[1], arch: arch}, listing.Place{}
			all = append(all, current)
		} else if strings.HasSuffix(line, ":") && len(current.lines) > 0 {
			current.lines, inChain = append(current.lines, listing.Line{Text: line}), false
			if strings.HasPrefix(line, "$") { // A routine of the compiler's has no lines, and must not get the last.
				place = listing.Place{}
			}
		}
	}
	for _, f := range all {
		f.lines = tidyLabels(withoutPadding(f.lines))
	}
	return all
}

func withoutPadding(lines []listing.Line) []listing.Line {
	for len(lines) > 0 && (lines[len(lines)-1].Text == "NOP;" || lines[len(lines)-1].Address == "") {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// tidyLabels numbers labels within their function, so that other functions have no effect on them. It drops those
// that only a debugger uses.
func tidyLabels(lines []listing.Line) []listing.Line {
	names := map[string]string{}
	for _, line := range lines {
		for _, label := range sassLabel.FindAllString(line.Text, -1) {
			if line.Address != "" && names[label] == "" {
				names[label] = fmt.Sprint(".L_x_", len(names))
			}
		}
	}
	var tidy []listing.Line
	for _, line := range lines {
		line.Text = sassLabel.ReplaceAllStringFunc(line.Text, func(label string) string { return names[label] })
		if line.Text != ":" {
			tidy = append(tidy, line)
		}
	}
	return tidy
}

var usage = regexp.MustCompile(`Function (\S+):\s+REG:(\d+) STACK:(\w+) SHARED:(\d+)`)

// readUsage reads what cuobjdump -res-usage prints, by symbol.
func readUsage(text string) map[string]repro.Kernel {
	all := map[string]repro.Kernel{}
	for _, m := range usage.FindAllStringSubmatch(text, -1) {
		all[m[1]] = repro.Kernel{
			Registers: number(m[2]), Stack: repro.Size(number(m[3])), Shared: repro.Size(number(m[4])),
		}
	}
	return all
}
