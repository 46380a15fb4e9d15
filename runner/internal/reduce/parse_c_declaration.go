package reduce

import (
	"slices"
	"strings"
)

// attributes look like calls, but declare nothing.
var attributes = strings.Fields("__attribute__ __launch_bounds__ __align__ __declspec alignas layout decltype")

// declare defines what a statement declares. It returns the units that it made for several variables.
func (p *parser) declare(u *unit, in *scope) (items []*unit) {
	i := declaredName(u.tokens)
	if u.startsWith("typedef") && tokenAt(u.tokens, len(u.tokens)-2).kind == name {
		p.define(u, in, u.tokens[len(u.tokens)-2])
		u.passive = true
	}
	if contains(u.tokens, "enum") && !u.function {
		p.defineEnumerators(u, in)
	}
	if i < 0 || p.declared[u.tokens[i].start] {
		return nil
	}
	after := tokenAt(u.tokens, i+1)
	switch {
	case u.function:
		u.pinned = u.tokens[i].is("main")
	case after.is("(") && !in.local:
		u.prototype = true
		for _, t := range parameterNames(u.tokens, i+1) {
			p.declared[t.start] = true
		}
	case !tokenAt(u.tokens, i-1).is("struct", "class", "union", "enum"):
		return p.declareVariables(u, in, i)
	}
	p.define(u, in, u.tokens[i])
	u.passive = true
	return nil
}

// declareVariables takes the index of the first name.
func (p *parser) declareVariables(u *unit, in *scope, first int) []*unit {
	isField := !in.local && u.parent.startsWith("struct", "class", "union", "typedef", "template", "layout")
	declareOne := func(owner *unit, tokens []token) {
		i := slices.IndexFunc(tokens, func(t token) bool { return t.kind == name })
		p.define(owner, in, tokens[i])
		rest := slices.DeleteFunc(slices.Clone(tokens[i+1:]), func(t token) bool { return t.is(",") })
		isNull := i > 0 && len(rest) == 2 && rest[1].is("0", "NULL", "nullptr")
		owner.passive, owner.unset = !isField && !mayHaveEffects(rest), !isField && (len(rest) == 0 || isNull)
	}
	for tokenAt(u.tokens, first-1).is("*", "&") {
		first--
	}
	list := u.tokens[first:]
	if end := indexOutside(list, ";"); end >= 0 {
		list = list[:end]
	}
	parts := splitAtCommas(list)
	isNoDeclarator := func(part []token) bool {
		i := slices.IndexFunc(part, func(t token) bool { return !t.is("*", "&") })
		return i < 0 || part[i].kind != name || i+1 < len(part) && !part[i+1].is("=", ",", "[", "(", "{")
	}
	if len(parts) == 1 || len(u.children) > 0 || slices.ContainsFunc(parts, isNoDeclarator) {
		declareOne(u, list)
		return nil
	}
	items := p.splitOff(u, parts)
	for _, item := range items {
		declareOne(item, item.tokens)
	}
	return items
}

func (p *parser) defineEnumerators(u *unit, in *scope) {
	for i, t := range u.tokens {
		if t.kind == name && tokenAt(u.tokens, i-1).is("{", ",") {
			p.define(u, in, t)
			u.passive = true
		}
	}
}

// declaredName finds the name in tokens that begin like a declaration, with a type and a name. Otherwise it is -1.
func declaredName(tokens []token) int {
	if tokenAt(tokens, 0).is("return", "delete", "goto", "throw", "else", "namespace", "new", "friend") ||
		tokenAt(tokens, 1).is("namespace") {
		return -1
	}
	words, i := 0, 0
	for ; i < len(tokens) && !tokens[i].is("=", ";", ",", "[", "(", "{", ":"); i++ {
		switch t := tokens[i]; {
		case isAttribute(tokens, i):
			i = closerOf(tokens, i+1)
		case t.is("<"):
			i = closingAngle(tokens, i)
		case t.kind == name || t.kind == keyword:
			if !tokenAt(tokens, i-1).is("::") {
				words++
			}
		case t.kind != literal && !t.is("*", "&", "&&", "::", "@"):
			return -1
		}
	}
	if words < 2 || tokenAt(tokens, i-1).kind != name {
		return -1
	}
	return i - 1
}

func isAttribute(tokens []token, i int) bool {
	return tokenAt(tokens, i+1).is("(") && (tokens[i].is(attributes...) || tokenAt(tokens, i-1).is("@"))
}

// closingAngle is past the end if the < was a comparison or a shift.
func closingAngle(tokens []token, i int) int {
	for depth := 0; i < len(tokens); i++ {
		if tokens[i].is("<") {
			depth++
		} else if tokens[i].is(">") {
			depth--
		}
		if depth == 0 {
			break
		}
	}
	return i
}

// parameterList finds the parenthesis that opens it, or returns -1.
func parameterList(tokens []token) int {
	for i := 0; i < len(tokens); i++ {
		if isAttribute(tokens, i) {
			i++
		} else if tokens[i].is("(") {
			return i
		}
		i = closerOf(tokens, i)
	}
	return -1
}

func parameterNames(tokens []token, open int) (names []token) {
	for _, parameter := range splitAtCommas(tokens[open+1 : max(open+1, closerOf(tokens, open))]) {
		if i := declaredName(parameter); i >= 0 {
			names = append(names, parameter[i])
		}
	}
	return names
}
