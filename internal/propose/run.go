package propose

import (
	"path"
	"slices"
	"strings"
)

// notAnArgument is a path on the author's machine, a usage line's placeholder, or a sentence that goes on.
const notAnArgument = `\A[$/]|[\[\]<>|]|\A[A-Z_]+\z|\A(and|or|to|it|the|is|then|with|gives|prints)\z|[.:,]\z`

// runOf finds how the author runs one of the programs or scripts, and returns the words before and after it.
func (said commands) runOf(names ...string) (c command, before, after []string, found bool) {
	for _, c := range said {
		at := slices.IndexFunc(c.words, func(word string) bool { return slices.Contains(names, path.Clean(word)) })
		if at < 0 || at > 0 && !matches(`\A(python[\d.]*|compute-sanitizer)\z`, c.program()) {
			continue
		}
		before, after = c.words[:at], c.words[at+1:]
		unusable := expression(notAnArgument).MatchString
		if slices.ContainsFunc(after, unusable) {
			after = nil
		}
		if first(before) != "compute-sanitizer" || slices.ContainsFunc(before, unusable) {
			before = nil
		}
		return c, before, after, true
	}
	return command{}, nil, nil, false
}

// setRun proposes to start a program, with the arguments and variables that the author gave it under any of the names.
func (p *proposal) setRun(start string, said commands, names ...string) {
	c, wrapper, arguments, _ := said.runOf(names...)
	if len(wrapper) > 0 {
		p.need("cmd:compute-sanitizer")
		wrapper = keep(wrapper, func(word string) bool { return !strings.HasPrefix(word, "python") })
	}
	p.run = strings.Join(slices.Concat(quoteAll(wrapper), []string{start}, quoteAll(arguments)), " ")
	for name, value := range c.env {
		// The runner chooses the GPU and the search paths.
		if !matches(`PATH|HOME|TMPDIR|VISIBLE_DEVICES|\ALD_`, name) && matches(`\A[\w.][\w.,:=+-]*\z`, value) {
			p.env[name] = value
		}
	}
}

func quoteAll(words []string) []string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, quote(word))
	}
	return quoted
}
