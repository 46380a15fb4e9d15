package devicecode

import (
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/listing"
)

var (
	ptxTarget = regexp.MustCompile(`(?m)^\s*\.target\s+(\w+)`)
	ptxFile   = regexp.MustCompile(`(?m)^\s*\.file\s+(\d+) "(.*?)"`)
	ptxHeader = regexp.MustCompile(`^(?:\.visible |\.weak )?\.(entry|func) (?:\.attribute\S* )?(?:\(.*?\) ?)?([\w$]+)`)
	ptxPlace  = regexp.MustCompile(`^\.loc ((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?`)
	// ptxDebugLabel is there only for line information.
	ptxDebugLabel = regexp.MustCompile(`^\$L__(tmp|func_begin|func_end)\d+:$`)
	// ptxNumbered is a name that has its function's position in the module.
	ptxNumbered = regexp.MustCompile(`(\$L__BB|__local_depot)\d+`)
	ptxSymbol   = regexp.MustCompile(`[\w$]+`)
)

// readPTX reads the functions that a module defines.
func readPTX(text string, locate Locator) []*function {
	target := ptxTarget.FindStringSubmatch(text)
	if target == nil {
		return nil
	}
	files, places := map[string]string{}, map[string]listing.Place{}
	for _, m := range ptxFile.FindAllStringSubmatch(text, -1) {
		files[m[1]] = m[2]
	}
	var all []*function
	var current *function
	var place listing.Place
	depth := 0
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "//")
		line = strings.Join(strings.Fields(line), " ")
		if m := ptxHeader.FindStringSubmatch(line); m != nil {
			current = &function{symbol: m[2], arch: target[1], isEntry: m[1] == "entry"}
			place, depth = listing.Place{}, 0
		}
		if m := ptxPlace.FindStringSubmatch(line); m != nil {
			place = locate.place(files[m[2]], m[3])
			if place.File == "" {
				place = places[m[4]]
			}
			places[m[1]] = place
			continue
		}
		if current == nil || line == "" || ptxDebugLabel.MatchString(line) {
			continue
		}
		line = ptxNumbered.ReplaceAllString(line, "${1}0")
		current.lines = append(current.lines, listing.Line{Text: line, Place: place})
		depth += strings.Count(line, "{") - strings.Count(line, "}")
		switch {
		case depth == 0 && line == "}":
			all, current = append(all, current), nil
		case depth == 0 && strings.HasSuffix(line, ";"): // It was only declared.
			current = nil
		}
	}
	appendCallees(all)
	return all
}

// appendCallees adds to each kernel the functions that it calls, as its SASS has them.
func appendCallees(module []*function) {
	callable := map[string][]listing.Line{}
	for _, f := range module {
		if !f.isEntry {
			callable[f.symbol] = f.lines
		}
	}
	for _, f := range module {
		var added []string
		for i := 0; f.isEntry && len(callable) > 0 && i < len(f.lines) && len(f.lines) < maxLinesWithCallees; i++ {
			for _, symbol := range ptxSymbol.FindAllString(f.lines[i].Text, -1) {
				if callable[symbol] != nil && !slices.Contains(added, symbol) {
					f.lines, added = append(f.lines, callable[symbol]...), append(added, symbol)
				}
			}
		}
	}
}

// maxLinesWithCallees keeps many kernels that call one large function from filling our memory.
const maxLinesWithCallees = 5000
