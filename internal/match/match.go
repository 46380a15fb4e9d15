// Package match watches output for the patterns in a repro's symptoms.
package match

import (
	"bytes"
	"maps"
	"regexp"
	"slices"

	"gpurepro/internal/pattern"
	"gpurepro/internal/suspects"
	"gpurepro/repro"
)

var (
	// toolError matches an error message of a compiler or a linker.
	toolError = compile(`\b(error|fatal)( #?\w+)? *:|undefined reference|cannot find -l`, false)
	// checkerFinding matches the first line of what compute-sanitizer, a host sanitizer, Oclgrind or Vulkan's
	// validation layer found.
	checkerFinding = compile(`^========= (Warning|Error|Invalid|Uninitialized|Program hit|Leaked|Barrier)|`+
		`(ERROR: Address|WARNING: Thread)Sanitizer: |:\d+:\d+: runtime error: |`+
		`^(Invalid (read|write) of size |\S+ data race at |Work-group divergence detected)|Validation Error: \[`, false)
	noSpace = []byte("No space left on device")
)

// Patterns are those of one repro, compiled.
type Patterns []*compiledPattern

type compiledPattern struct {
	*regexp.Regexp
	required  []byte // text that every match contains, so output without it is skipped
	wantsLast bool   // a figure comes from the last line; for any other pattern the first will do
	typos     []*PatternTypo
	loose     *compiledPattern // for an output pattern that spells out numbers, the same with any numbers
}

func compile(text string, wantsLast bool) *compiledPattern {
	return &compiledPattern{
		Regexp: regexp.MustCompile(text), required: pattern.RequiredText(text), wantsLast: wantsLast,
	}
}

// Compile collects the patterns of every case.
func Compile(r *repro.Repro) Patterns {
	wantsLast, isOutput := map[string]bool{}, map[string]bool{}
	watch := func(text string, last bool) { wantsLast[text] = wantsLast[text] || last }
	for _, c := range r.Cases {
		for _, s := range c.Conditions() {
			isOutput[s.Output] = true
			watch(s.Output, false)
			watch(s.BuildError, false)
			for _, m := range s.Metrics {
				watch(m.Pattern, true)
			}
			if s.Differs != nil {
				watch(s.Differs.Pattern, true)
			}
		}
	}
	delete(wantsLast, "")
	var patterns Patterns
	for _, text := range slices.Sorted(maps.Keys(wantsLast)) {
		p := compile(text, wantsLast[text])
		p.typos = typosOf(text)
		if isOutput[text] {
			p.loose = loosened(text)
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// A Matcher watches all of one step's output.
type Matcher struct {
	// Files are the repro's, in which a checker's finding may have its place.
	Files repro.Files
	place string

	Redact  func([]byte) []byte // applies to what is quoted, never to what is matched
	NoSpace bool                // some line said that a file system is full

	patterns   Patterns
	matches    map[*compiledPattern]repro.Match
	typos      map[*compiledPattern]*PatternTypo // for each pattern, a correction that did match
	nearMisses map[*compiledPattern]repro.Match
	lastLine   *repro.Match
	lastErrors []repro.Match
	signalLine *repro.Match
}

// For returns a step's Matcher. For a build or a sanitizer, it also looks for the first error message.
func (p Patterns) For(step repro.Begin) *Matcher {
	if step.Build {
		p = append(slices.Clip(p), toolError)
	} else if suspects.Named(step.Suspect).Checks {
		p = append(slices.Clip(p), checkerFinding)
	}
	return &Matcher{
		Redact:     func(text []byte) []byte { return text },
		patterns:   p,
		matches:    map[*compiledPattern]repro.Match{},
		typos:      map[*compiledPattern]*PatternTypo{},
		nearMisses: map[*compiledPattern]repro.Match{},
	}
}

// Scan takes whole, consecutive lines of stdout, the first of which has the given number. A line can come
// after later ones, if it was left unfinished while the other stream went on.
func (m *Matcher) Scan(first int, lines []byte) {
	lines = pattern.Visible(lines)
	m.NoSpace = m.NoSpace || bytes.Contains(lines, noSpace)
	for _, p := range m.patterns {
		known, found := m.matches[p]
		if found && (!p.wantsLast || known.Line > first) {
			continue
		}
		if number, line := p.search(first, lines); number > 0 {
			m.matches[p] = m.quote(number, line, p.FindSubmatchIndex(line))
		} else if !found {
			m.lookForTypo(p, lines)
			m.lookForNearMiss(p, first, lines)
		}
	}
	m.lookForSignal(first, lines)
	m.lookForPlace(first, lines)
	if m.lastLine == nil || m.lastLine.Line <= first {
		if last := m.lastLines(first, lines, 1); len(last) > 0 {
			m.lastLine = &last[0]
		}
	}
}

// search returns the first line that matches, or the last if the pattern wants that, and its number.
// The number is 0 when no line matches.
func (p *compiledPattern) search(first int, lines []byte) (at int, found []byte) {
	if !bytes.Contains(lines, p.required) {
		return 0, nil
	}
	number := first
	for line := range bytes.Lines(lines) {
		if part, matches := p.matchingPart(bytes.TrimRight(line, "\r\n")); matches {
			at, found = number, part
			if !p.wantsLast {
				break
			}
		}
		number++
	}
	return at, found
}

// matchingPart returns the line if it matches. When carriage returns redraw a line, as in a progress bar,
// it returns the latest version that matches.
func (p *compiledPattern) matchingPart(line []byte) (part []byte, matches bool) {
	if !bytes.Contains(line, p.required) {
		return nil, false
	}
	for rest, more := line, bytes.IndexByte(line, '\r') >= 0; more; {
		cut := bytes.LastIndexByte(rest, '\r')
		if part := rest[cut+1:]; len(part) > 0 && p.Match(part) {
			return part, true
		}
		rest, more = rest[:max(cut, 0)], cut >= 0
	}
	return line, p.Match(line)
}

// Record writes what was seen into the step's End.
func (m *Matcher) Record(end *repro.End) {
	end.Matches, end.LastLine = map[string]repro.Match{}, m.lastLine
	for p, match := range m.matches {
		if p == toolError || p == checkerFinding {
			end.Complaint = &match
		} else {
			end.Matches[p.String()] = match
		}
	}
	end.ComplaintAt = m.place
	end.LastErrors, end.SignalLine, end.NearMisses = m.lastErrors, m.signalLine, map[string]repro.Match{}
	for p, line := range m.nearMisses {
		if _, matched := m.matches[p]; !matched {
			end.NearMisses[p.String()] = line
		}
	}
}
