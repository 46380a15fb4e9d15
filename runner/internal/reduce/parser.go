package reduce

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A parser gives each token of one file to a unit.
type parser struct {
	program *Program
	file    *file
	tokens  []token // the code that is still to be read

	declared map[int]bool // the offsets of names that are no uses
	uses     []use
}

// readAll calls read until the code is used up, and then gives each comment to the code that it is about.
func (p *parser) readAll(root *unit, all []token, read func()) {
	outer := p.tokens
	p.tokens = slices.DeleteFunc(slices.Clone(all), func(t token) bool { return t.kind == comment })
	for p.more() {
		read()
	}
	p.tokens = outer
	p.placeComments(root, all)
}

func (p *parser) more() bool  { return len(p.tokens) > 0 }
func (p *parser) peek() token { return tokenAt(p.tokens, 0) }

func (p *parser) begin(parent *unit, in *scope) *unit {
	return p.program.newUnit(p.file, parent, in, p.peek().start)
}

// take gives a unit the next few tokens.
func (p *parser) take(u *unit, count int) {
	count = min(count, len(p.tokens))
	p.give(u, p.tokens[:count])
	p.tokens = p.tokens[count:]
}

func (p *parser) give(u *unit, tokens []token) {
	u.tokens = append(u.tokens, tokens...)
	for _, t := range tokens {
		p.file.paint(u, t.start, t.end)
	}
}

func (f *file) paint(u *unit, start, end int) {
	for i := start; i < end; i++ {
		if !f.filler[i] {
			f.owner[i] = u
		}
	}
}

// lineLength counts the tokens up to the next line. If brackets nest, a line goes on until they are closed.
func (p *parser) lineLength(bracketsNest bool) int {
	length := 0
	for length < len(p.tokens) && (length == 0 || !p.tokens[length].first) {
		if bracketsNest {
			length = closerOf(p.tokens, length)
		}
		length++
	}
	return length
}

func (p *parser) define(u *unit, in *scope, t token) {
	p.declared[t.start] = true
	u.defines = append(u.defines, t.text)
	in.add(t.text, u)
}

// splitOff makes a child of each part of a list in the unit's tokens.
func (p *parser) splitOff(u *unit, parts [][]token) (items []*unit) {
	lastPart := parts[len(parts)-1]
	from, to := parts[0][0].start, lastPart[len(lastPart)-1]
	for _, part := range parts {
		item := p.program.newUnit(p.file, u, u.scope, part[0].start)
		p.give(item, part)
		if last := part[len(part)-1]; last.is(",") && !to.is(",") {
			item.comma = last.start
		}
		items = append(items, item)
	}
	u.tokens = slices.DeleteFunc(slices.Clone(u.tokens), func(t token) bool {
		return t.start >= from && t.start <= to.start
	})
	u.body = append(u.body, items...)
	return items
}

// finish reads what is inside a unit's own tokens: tables, kernels in strings, and the names that it uses.
func (p *parser) finish(u *unit) {
	if rows := tableIn(u.tokens); rows != nil && !u.function && len(u.children) == 0 {
		for _, row := range p.splitOff(u, rows) {
			p.finish(row)
		}
	}
	p.readKernels(u)
	for i, t := range u.tokens {
		before, after := tokenAt(u.tokens, i-1), tokenAt(u.tokens, i+1)
		switch {
		case t.kind == literal:
			u.mentions = append(u.mentions, path.Base(strings.Trim(t.text, `"'`)))
		case t.kind != name || p.declared[t.start]:
		case before.is(".") && tokenAt(u.tokens, i-2).is("self"):
			p.uses = append(p.uses, use{by: u, name: "self." + t.text})
		case before.is(".", "->"):
			u.mentions = append(u.mentions, t.text, "self."+t.text)
		default:
			p.uses = append(p.uses, use{by: u, name: t.text, writes: before.is("&") || after.is("=")})
		}
	}
}

// tableIn finds the first list with each item on lines of its own. A call's arguments count only if all are calls.
func tableIn(tokens []token) [][]token {
	for i, t := range tokens {
		if !t.opens() || !tokenAt(tokens, i+1).first {
			continue
		}
		rows := splitAtCommas(tokens[i+1 : max(i+1, closerOf(tokens, i))])
		isCall := t.is("(") && tokenAt(tokens, i-1).kind == name
		isNoRow := func(row []token) bool { return !row[0].first || isCall && !mayHaveEffects(row) }
		if len(rows) > 1 && !slices.ContainsFunc(rows, isNoRow) {
			return rows
		}
	}
	return nil
}

// placeComments gives a comment to the code on its line, or else to the unit below it, or else to that above it.
func (p *parser) placeComments(root *unit, all []token) {
	f := p.file
	var above, below token
	for i, t := range all {
		if t.kind != comment {
			above = t
			continue
		}
		if below.end <= t.start {
			below = token{}
			if next := slices.IndexFunc(all[i:], func(t token) bool { return t.kind != comment }); next >= 0 {
				below = all[i+next]
			}
		}
		owner := root
		switch {
		case above.end == 0 && f.isHeading(t, below):
		case above.end == 0, t.first && below.end > 0 && f.owner[below.start].start == below.start &&
			f.columnOf(t.start) <= f.columnOf(below.start):
			owner = f.owner[below.start]
		default:
			owner = f.owner[above.end-1]
		}
		if owner.checker != "" {
			owner = owner.body[0]
		}
		f.paint(owner, t.start, t.end)
	}
}

// isHeading reports whether a comment that comes before all code is about the whole file.
func (f *file) isHeading(t, code token) bool {
	return code.end == 0 || code.is("#", "import", "from") || strings.HasPrefix(t.text, "#!") ||
		bytes.Contains(f.text[t.end:code.start], []byte("\n\n"))
}
