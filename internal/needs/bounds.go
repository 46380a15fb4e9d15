package needs

import (
	"regexp"
	"strings"

	"gpurepro/internal/pkgspec"
)

// boundsShape matches one or more bounds, such as >=12.4,<13.
const boundsShape = `(==|!=|[<>]=?)\d{1,4}(\.\d{1,4}){0,2}(,(==|!=|[<>]=?)\d{1,4}(\.\d{1,4}){0,2}){0,3}`

var oneBound = regexp.MustCompile(`([=!<>]+)([\d.]+)`)

// A Bound limits a version. Its own version stands for all that begin so: 12.4.131 is ==12.4, and is not >12.4.
type Bound struct{ Operator, Version string }

// Bounds must all hold. With none, any version does.
type Bounds []Bound

// Bounds returns those that the need is spelled with.
func (n Need) Bounds() Bounds {
	var bounds Bounds
	for _, parts := range oneBound.FindAllStringSubmatch(n.prefix+n.Value, -1) {
		bounds = append(bounds, Bound{Operator: parts[1], Version: parts[2]})
	}
	return bounds
}

// Allow reports whether a version is within the bounds. An unknown one, which is empty, never is.
func (b Bounds) Allow(version string) bool {
	for _, bound := range b {
		if !bound.allows(version) {
			return false
		}
	}
	return version != ""
}

func (b Bound) allows(version string) bool {
	release, _, _ := strings.Cut(version, "+") // PyTorch's 2.7.1+cpu is 2.7.1
	switch order := pkgspec.Compare(release, b.Version); {
	case order == 0 || pkgspec.Includes(b.Version, release):
		return b.Operator == "==" || b.Operator == "<=" || b.Operator == ">="
	case order < 0:
		return b.Operator == "!=" || b.Operator[0] == '<'
	default:
		return b.Operator == "!=" || b.Operator[0] == '>'
	}
}

var boundWords = map[string]string{
	"==": "VALUE", "!=": "other than VALUE",
	">=": "VALUE or later", ">": "after VALUE", "<=": "VALUE or earlier", "<": "before VALUE",
}

func (b Bounds) describe() string {
	var phrases []string
	for _, bound := range b {
		phrases = append(phrases, strings.Replace(boundWords[bound.Operator], "VALUE", bound.Version, 1))
	}
	return strings.Join(phrases, " and ")
}
