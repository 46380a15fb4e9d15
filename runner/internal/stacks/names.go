package stacks

import (
	"regexp"
	"strings"
)

var (
	// decoration is what compilers, linkers and debuggers add to a name.
	decoration = regexp.MustCompile(`<<<.*>>>|\[abi:\w+\]| ?\[clone [^]]*\] ?|@.*|^__GI_`)
	// scrambled is how NVIDIA's static libraries hide their private names.
	scrambled  = regexp.MustCompile(`^lib\w+_static_[0-9a-f]{40}$`)
	qualifiers = regexp.MustCompile(`\)(?: const| volatile| &&?)+$`)
)

// BareName takes the parameter list off a demangled name. It is empty for a function that has no name.
func BareName(function string) string {
	name := qualifiers.ReplaceAllString(decoration.ReplaceAllString(function, ""), ")")
	if name == "??" || scrambled.MatchString(name) {
		return ""
	}
	if !strings.HasSuffix(name, ")") {
		return name
	}
	depth := 0
	for i := len(name) - 1; i > 0; i-- {
		switch name[i] {
		case ')':
			depth++
		case '(':
			depth--
		}
		if depth == 0 && strings.HasSuffix(name[:i], "operator") {
			break // These brackets are a part of the name.
		}
		if depth == 0 {
			return name[:i]
		}
	}
	return name
}
