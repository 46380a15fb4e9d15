package propose

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A makeRule is a target of a Makefile, with its variables filled in as far as that needs no shell.
type makeRule struct {
	target        string
	prerequisites []string
	recipe        commands
}

func (p *proposal) make(in project, makefile string) {
	text := expression(`\\\n|#.*`).ReplaceAllString(in.text(makefile), " ")
	rules := readRules(text)
	p.title, p.build = cmp.Or(first(in.withExtension(sourceExtensions...)), makefile), "make"
	p.need("cmd:make")
	p.needToolchain(in, text)
	said := in.said
	for _, rule := range rules {
		said = append(said, rule.recipe...)
	}
	var program string
	if len(rules) > 0 {
		program = programOf(rules[0].target, rules, map[string]bool{})
	}
	switch {
	case !in.allC().hasMain():
		p.onlyBuilds()
	case !matches(`\A\w[\w./+-]*\z`, program):
		p.note(noProgram, makefile)
	default:
		p.setRun("./"+program, said, program)
	}
}

func readRules(text string) []makeRule {
	variables := map[string]string{"CC": "cc", "CXX": "c++"}
	const assignment = `^(?:export +)?(\w+)[ \t]*([:?+]*)=[ \t]*(.*)`
	for _, set := range expression(assignment).FindAllStringSubmatch(text, maxMatches) {
		name, value := set[1], strings.TrimSpace(set[3])
		if set[2] == "+" {
			value = variables[name] + " " + value
		}
		variables[name] = value
	}
	filled := func(text string) string {
		for range 5 { // Variables seldom refer to each other more deeply.
			text = substitute(text, variables)
		}
		return text
	}
	var rules []makeRule
	const rule = `^([^\s:=.%][^:=%\n]*):([^=\n].*)?\n((?:\t.*\n|[ \t]*\n)*)`
	for _, found := range expression(rule).FindAllStringSubmatch(text, maxBlocks) {
		r := makeRule{
			target:        path.Clean(first(strings.Fields(filled(found[1])))),
			prerequisites: strings.Fields(filled(found[2])),
		}
		recipe := strings.ReplaceAll(filled(found[3]), "$@", r.target)
		recipe = expression(`^\t[@-]*|\$[<^]`).ReplaceAllString(recipe, "")
		r.recipe, _ = parseCommands(recipe[:min(len(recipe), maxCommandBytes)]) // Make's functions may not parse.
		rules = append(rules, r)
	}
	return rules
}

// programOf finds the first program that making the target links.
func programOf(target string, rules []makeRule, seen map[string]bool) string {
	target = path.Clean(target)
	if seen[target] || !hasExtension(target, "", ".out", ".exe", ".x", ".bin") {
		return ""
	}
	seen[target] = true
	at := slices.IndexFunc(rules, func(r makeRule) bool { return r.target == target })
	if at < 0 {
		return target // A pattern or one of make's own rules builds it.
	}
	rule := rules[at]
	for _, c := range rule.recipe {
		if slices.Contains(c.words, "-c") || slices.Contains(c.words, "-shared") {
			continue
		}
		if output := after("-o", c.words); output != "" {
			return path.Clean(output)
		} else if c.compiles() {
			return "a.out"
		}
	}
	for _, prerequisite := range rule.prerequisites {
		if strings.TrimSuffix(prerequisite, path.Ext(prerequisite)) == target && len(rule.recipe) == 0 {
			return target
		}
		if program := programOf(prerequisite, rules, seen); program != "" {
			return program
		}
	}
	return ""
}
