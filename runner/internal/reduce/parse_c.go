package reduce

import (
	"slices"
	"strings"
)

// barriers stay, since a kernel without them has a race of its own that a few attempts may well miss.
var barriers = strings.Fields(`barrier work_group_barrier __syncthreads __syncwarp workgroupBarrier
	threadgroup_barrier GroupMemoryBarrierWithGroupSync`)

// readC reads C, C++ or a language for kernels or shaders.
func (p *parser) readC(root *unit, text []byte, offset int) {
	p.readAll(root, lex(cLexer(), text, offset), func() { p.cStatement(root, p.program.globals) })
}

// cStatement reads one statement, with any else or catch after it.
func (p *parser) cStatement(parent *unit, in *scope) {
	u := p.begin(parent, in)
	if n := len(parent.children); n > 1 && parent.children[n-2].isPragmaForNext() {
		parent.children[n-2].needs(u)
	}
	switch t := p.peek(); {
	case t.is("#"):
		p.directive(u)
	case t.is("if", "for", "while", "do", "switch", "try", "{") && in.local:
		p.control(u)
		for t.is("if") && p.peek().is("else") || t.is("try") && p.peek().is("catch") {
			branch := p.begin(parent, in)
			p.control(branch)
			branch.continues(u)
		}
	case t.is("case", "default"), t.is("public", "private", "protected") && tokenAt(p.tokens, 1).is(":"):
		p.take(u, max(1, indexOutside(p.tokens, ":")+1))
		u.fixed = !t.is("case", "default")
		p.finish(u)
	case t.is("}"):
		p.take(u, 1)
		u.fixed = true
	default:
		p.plainStatement(u)
	}
}

func (p *parser) control(u *unit) {
	u.scope = &scope{parent: u.scope, local: true}
	if !p.peek().is("{") {
		p.take(u, 1)
	}
	if u.startsWith("else") && p.peek().is("if") {
		p.take(u, 1)
	}
	if contains(u.tokens, "if", "for", "while", "switch", "catch") {
		p.condition(u)
	}
	u.loop = u.startsWith("for", "while", "do")
	u.wraps = !u.startsWith("switch") && !checksBounds(u)
	if p.peek().is("{") {
		p.cBlock(u, u.scope)
	} else if p.more() {
		p.cStatement(u, u.scope)
	}
	u.body = slices.Clone(u.children)
	if u.startsWith("do") {
		p.take(u, indexOutside(p.tokens, ";")+1)
	}
	u.fixed = checksBounds(u) && len(u.body) == 1 && len(u.body[0].tokens) == 2 && u.body[0].startsWith("return")
	p.finish(u)
}

// checksBounds guesses at an if that keeps a thread within an array. Without it, a program would have a second bug.
func checksBounds(u *unit) bool { return u.startsWith("if") && contains(u.tokens, "<", ">=") }

// condition also reads one that has no parentheses, as in WGSL.
func (p *parser) condition(u *unit) {
	if p.peek().is("constexpr") {
		p.take(u, 1)
	}
	if !p.peek().is("(") {
		p.take(u, max(0, indexOutside(p.tokens, "{", ";")))
		return
	}
	inside := p.tokens[1:max(1, closerOf(p.tokens, 0))]
	if i := declaredName(inside); i >= 0 && u.startsWith("for", "catch") {
		p.define(u, u.scope, inside[i])
	}
	p.take(u, len(inside)+2)
}

func (p *parser) cBlock(u *unit, in *scope) {
	p.take(u, 1)
	for p.more() && !p.peek().is("}") {
		p.cStatement(u, in)
	}
	p.take(u, 1)
}

// plainStatement reads an expression, a declaration or a definition, with any blocks in it.
func (p *parser) plainStatement(u *unit) {
	outer := u.scope
	for depth, done := 0, false; p.more() && !done; {
		t := p.peek()
		switch {
		case depth == 0 && len(u.tokens) > 0 && (t.is("}") || t.is("#") && t.first):
			done = true
		case t.is("{") && p.opensBlock(u):
			p.innerBlock(u, depth)
			done = depth == 0 && (u.function || p.peek().first && !u.startsWith("typedef"))
		default:
			p.take(u, 1)
			if t.opens() {
				depth++
			} else if t.closes() && depth > 0 {
				depth--
			}
			done = depth == 0 && t.is(";")
		}
	}
	u.fixed = u.startsWith(barriers...)
	u.bindToLoop()
	items := append(p.declare(u, outer), p.splitCheckedCall(u)...)
	for _, part := range append(items, u) {
		p.finish(part)
	}
}

// splitCheckedCall makes a child of the inner call in a statement such as CHECK(cudaFree(p)); so that it can be
// unwrapped.
func (p *parser) splitCheckedCall(u *unit) []*unit {
	tokens, last := u.tokens, len(u.tokens)-1
	isCall := func(i int) bool { return tokenAt(tokens, i).kind == name && tokenAt(tokens, i+1).is("(") }
	if !u.scope.local || len(u.children) > 0 || !isCall(0) || !isCall(2) || closerOf(tokens, 1) != last-1 {
		return nil
	}
	end := closerOf(tokens, 3) + 1
	if !tokenAt(tokens, end).is(",", ")") {
		return nil
	}
	call := p.program.newUnit(p.file, u, u.scope, tokens[2].start)
	p.give(call, slices.Concat(tokens[2:end], tokens[last:]))
	u.tokens, u.body, u.checker = slices.Concat(tokens[:2], tokens[end:last]), []*unit{call}, tokens[0].text
	return u.body
}

// opensBlock tells a block from the braces around values.
func (p *parser) opensBlock(u *unit) bool {
	isEmptyBody := tokenAt(p.tokens, 1).is("}") && tokenAt(u.tokens, len(u.tokens)-1).is(")", "const", "override")
	return isEmptyBody || u.startsWith("namespace", "extern") || contains(p.tokens[:closerOf(p.tokens, 0)], ";")
}

// innerBlock reads the body of a function, a lambda, a type or a namespace.
func (p *parser) innerBlock(u *unit, depth int) {
	parameters := parameterList(u.tokens)
	isLambda := depth > 0 && u.scope.local || indexOutside(u.tokens, "=") >= 0 && !u.startsWith("template")
	u.function = parameters >= 0 && depth == 0 && !isLambda
	if u.function || isLambda {
		u.scope = &scope{parent: u.scope, local: true}
	}
	if u.function {
		for _, t := range parameterNames(u.tokens, parameters) {
			p.declared[t.start] = true
			u.scope.add(t.text, u)
		}
	}
	p.cBlock(u, u.scope)
	if last := len(u.children) - 1; u.function && last >= 0 {
		if result := u.children[last]; result.startsWith("return") && len(result.tokens) > 2 {
			u.needs(result)
		}
	}
	// An empty kernel may be all that a bug needs. Any other function that is emptied goes, with its calls.
	if (u.function || u.startsWith("namespace", "extern")) && !contains(u.tokens, "__global__", "__kernel", "kernel") {
		u.body = slices.Clone(u.children)
	}
}

// continues makes the unit a later branch of an if or a try.
func (u *unit) continues(head *unit) {
	u.head, u.wraps = head, u.wraps && u.startsWith("else") && head.startsWith("if") && !contains(u.tokens, "if")
	u.needs(head)
	if head.startsWith("try") && len(head.links) == 0 {
		head.needs(u)
	}
}

// bindToLoop keeps the loop around a break or a continue from being unwrapped.
func (u *unit) bindToLoop() {
	if !contains(u.tokens, "break", "continue") {
		return
	}
	for around := u.parent; around != nil; around = around.parent {
		if around.loop {
			around.wraps = false
			return
		}
	}
}
