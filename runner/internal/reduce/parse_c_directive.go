package reduce

import (
	"slices"
	"strings"
)

var standardNames = map[string]string{
	"stdio":  "printf fprintf snprintf puts fputs putchar fopen",
	"stdlib": "malloc calloc free exit abort atoi atol getenv",
	"string": "memcpy memset memcmp strcmp strlen",
}

func (p *parser) directive(u *unit) {
	p.take(u, p.lineLength(false))
	kind, subject := tokenAt(u.tokens, 1), tokenAt(u.tokens, 2)
	p.declared[kind.start] = true
	switch kind.text {
	case "include":
		if subject.kind == literal {
			u.needs(p.program.filesNamed(strings.Trim(subject.text, `"`))...)
		}
		p.defineStandardNames(u)
		return
	case "define":
		p.macro(u, subject)
	case "if", "ifdef", "ifndef":
		p.conditional(u)
	case "else", "elif", "endif", "version":
		u.fixed = true
	case "pragma":
		u.fixed = subject.is("once")
	}
	p.finish(u)
}

// defineStandardNames keeps the most common headers while they are used. Another header may happen to include them
// here, and not on the machine of whoever reads the result.
func (p *parser) defineStandardNames(include *unit) {
	header, isForCpp := strings.CutPrefix(tokenAt(include.tokens, 3).text, "c")
	if !isForCpp && !contains(include.tokens, "h") {
		return
	}
	for name := range strings.FieldsSeq(standardNames[header]) {
		p.program.globals.add(name, include)
	}
}

func (p *parser) macro(u *unit, called token) {
	p.define(u, p.program.globals, called)
	u.passive = true
	var parameters []token
	if open := tokenAt(u.tokens, 3); open.is("(") && open.start == called.end {
		parameters = u.tokens[3:closerOf(u.tokens, 3)]
	}
	for _, t := range u.tokens[min(3, len(u.tokens)):] {
		if contains(parameters, t.text) {
			p.declared[t.start] = true
		} else if t.kind == name {
			u.mentions = append(u.mentions, t.text) // It may be a variable of whatever function expands the macro.
		}
	}
}

// conditional reads up to the #endif. One whose branches have unbalanced braces is left alone.
func (p *parser) conditional(u *unit) {
	u.fixed = true
	for u.fixed && p.more() && !p.peek().is("}") {
		kind := tokenAt(p.tokens, 1)
		if p.peek().is("#") && kind.is("else", "elif", "endif") {
			p.declared[kind.start], u.fixed = true, !kind.is("endif")
			p.take(u, p.lineLength(false))
		} else {
			p.cStatement(u, u.scope)
		}
	}
	u.body = slices.Clone(u.children)
}

func (u *unit) isPragmaForNext() bool {
	return tokenAt(u.tokens, 1).is("pragma") && tokenAt(u.tokens, 2).is("unroll", "omp", "acc")
}
