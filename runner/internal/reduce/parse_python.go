package reduce

import (
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2/lexers"
)

func (p *parser) readPython() {
	module := &scope{parent: &scope{unordered: true}} // The outer scope has the attributes of self.
	root := p.file.root
	p.readAll(root, lex(lexers.Get("python"), p.file.text, 0), func() { p.pythonBlock(root, module) })
}

// pythonBlock reads the statements that are indented as far as the next one.
func (p *parser) pythonBlock(parent *unit, in *scope) {
	indent := p.file.columnOf(p.peek().start)
	var head *unit
	for p.more() && p.file.columnOf(p.peek().start) >= indent {
		if len(parent.children) == 0 && p.peek().kind == literal && p.lineLength(true) == 1 {
			p.take(parent, 1) // a docstring
			continue
		}
		u := p.begin(parent, in)
		for p.peek().is("@") {
			p.take(u, p.lineLength(true))
		}
		from := len(u.tokens)
		p.take(u, p.lineLength(true))
		items := p.bindPythonNames(u, u.tokens[from:])
		u.loop = u.startsWith("for", "while")
		u.wraps = u.startsWith("if", "else", "for", "while", "with", "try") && !contains(u.tokens, "__name__")
		u.pinned = u.startsWith("if") && contains(u.tokens, "__name__") && parent.pinned
		u.fixed = u.startsWith("super") && contains(u.tokens, "__init__")
		u.bindToLoop()
		if u.startsWith("elif", "else", "except", "finally") && head != nil {
			u.continues(head)
		} else {
			head = u
		}
		for _, part := range append(items, u) {
			p.finish(part)
		}
		if p.more() && p.file.columnOf(p.peek().start) > indent {
			before := len(u.children)
			p.pythonBlock(u, u.scope)
			u.body = where(u.children[before:], func(child *unit) bool { return !child.fixed })
		} else {
			u.wraps = false
		}
	}
}

// bindPythonNames defines what a line binds. It returns the units that it made for several imports.
func (p *parser) bindPythonNames(u *unit, line []token) (items []*unit) {
	if tokenAt(line, 0).is("async") {
		line = line[1:]
	}
	switch first := tokenAt(line, 0); {
	case first.is("import", "from"):
		return p.bindImports(u)
	case first.is("def", "class"):
		p.bindDefinition(u, line)
	case first.is("for"):
		p.bindTargets(u, line[1:max(1, indexOutside(line, "in"))])
	case first.is("global", "nonlocal"):
		for _, t := range line[1:] {
			u.scope.share(t.text)
		}
	case first.kind != keyword && indexOutside(line, "=") > 0:
		equals := indexOutside(line, "=")
		onlyNames := p.bindTargets(u, line[:equals])
		u.passive = onlyNames && !mayHaveEffects(line[equals:])
	}
	p.bindInnerNames(u, line)
	return nil
}

// bindInnerNames reads the names that are bound in the middle of a line, and those that only label an argument.
func (p *parser) bindInnerNames(u *unit, line []token) {
	var private []token // to a comprehension or a lambda
	for i, t := range line {
		before, after := tokenAt(line, i-1), tokenAt(line, i+1)
		switch {
		case i > 0 && t.is("for", "lambda") && !before.is("async"):
			private = append(private, line[i:i+max(0, indexOutside(line[i:], "in", ":"))]...)
		case t.kind != name || p.declared[t.start]:
		case before.is("as") || after.is(":="):
			p.define(u, u.scope.owning(t.text), t)
		case before.is("(", ",") && after.is("="):
			p.declared[t.start] = true
		}
	}
	for _, t := range line {
		if contains(private, t.text) {
			p.declared[t.start] = true
		}
	}
}

// bindTargets reports whether the assignment binds names alone, and stores into nothing.
func (p *parser) bindTargets(u *unit, targets []token) (onlyNames bool) {
	onlyNames = true
	for _, target := range splitAtCommas(targets) {
		if end := indexOutside(target, ",", ":"); end >= 0 {
			target = target[:end]
		}
		switch {
		case len(target) == 1:
			p.define(u, u.scope.owning(target[0].text), target[0])
		case len(target) == 3 && target[0].is("self") && target[1].is("."):
			p.defineAttribute(u, target[2])
		case len(target) > 2 && target[0].opens():
			onlyNames = p.bindTargets(u, target[1:len(target)-1]) && onlyNames
		default:
			onlyNames = false
		}
	}
	return onlyNames
}

func (p *parser) defineAttribute(u *unit, t token) {
	t.text = "self." + t.text
	p.define(u, u.scope.outermost(), t)
}

func (p *parser) bindDefinition(u *unit, line []token) {
	outer := u.scope
	if outer.class {
		p.defineAttribute(u, tokenAt(line, 1))
		outer = outer.parent
	} else {
		p.define(u, outer, tokenAt(line, 1))
	}
	called := tokenAt(line, 1).text
	u.passive, u.function = !strings.HasPrefix(called, "__") && called != "forward", line[0].is("def")
	u.scope = &scope{parent: outer, class: !u.function}
	if !u.function || !tokenAt(line, 2).is("(") {
		return
	}
	for _, parameter := range splitAtCommas(line[3:max(3, closerOf(line, 2))]) {
		if i := slices.IndexFunc(parameter, func(t token) bool { return t.kind == name }); i >= 0 {
			p.declared[parameter[i].start] = true
			u.scope.add(parameter[i].text, u)
		}
	}
}

func (p *parser) bindImports(u *unit) (items []*unit) {
	for _, t := range u.tokens {
		p.declared[t.start] = true
		u.mentions = append(u.mentions, t.text+".py")
	}
	list := u.tokens[indexOutside(u.tokens, "import")+1:]
	if tokenAt(list, 0).is("(") {
		list = list[1:max(1, len(list)-1)]
	}
	bind := func(owner *unit, tokens []token) {
		p.define(owner, u.scope, tokenAt(tokens, indexOutside(tokens, "as")+1))
		owner.passive = true
		if imported := tokenAt(tokens, 0).text; u.startsWith("from") {
			owner.mentions = append(owner.mentions, imported)
		}
	}
	parts := splitAtCommas(list)
	if len(parts) < 2 {
		bind(u, list)
		return nil
	}
	items = p.splitOff(u, parts)
	for _, item := range items {
		bind(item, item.tokens)
	}
	return items
}
