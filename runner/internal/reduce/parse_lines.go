package reduce

import (
	"regexp"
	"strings"
)

var lineToken = regexp.MustCompile(`#.*|[()]|\\|[^\s()\\]+`)

// readLines reads a script or a build file, in which each line is a unit. In CMake, each command is.
func (p *parser) readLines(isCMake bool) {
	text, root := asASCII(p.file.text), p.file.root
	var tokens []token
	for _, span := range lineToken.FindAllStringIndex(text, -1) {
		t := token{start: span[0], end: span[1]}
		if text[t.start] == '#' {
			t.kind = comment
		}
		tokens = append(tokens, t)
	}
	p.readAll(root, placeTokens(tokens, text, 0), func() {
		u := p.begin(root, nil)
		p.take(u, p.lineLength(isCMake))
		u.fixed = isCMake && u.startsWith("cmake_minimum_required", "project")
		p.linkToFiles(u, !isCMake || u.startsWith("add_executable", "add_library", "target_sources", "set"))
	})
}

// linkToFiles has the name of a file go when the file does. Unless the line lists files, all of it goes.
func (p *parser) linkToFiles(line *unit, listsFiles bool) {
	for _, t := range line.tokens {
		roots := p.program.filesNamed(strings.Trim(t.text, `"'`))
		if len(roots) == 0 {
			continue
		}
		owner := line
		if listsFiles {
			owner = p.program.newUnit(p.file, line, nil, t.start)
			owner.fixed = true
			p.give(owner, []token{t})
		}
		owner.needs(roots...)
	}
}
