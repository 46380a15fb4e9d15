package pkgspec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	bareRelease  = regexp.MustCompile(`^\d[\w.+!]{0,63}$`)
	releaseParts = regexp.MustCompile(`^(?:(\d+)!)?(\d+(?:\.\d+)*)?(.*)$`) // epoch, numbers and suffix
	suffixPart   = regexp.MustCompile(`\d+|[a-z]+`)
	preRelease   = regexp.MustCompile(`(?i)\d[._]?((a|b|c)\d|alpha|beta|rc|pre|dev)`)

	// stages ranks the words that put a version before its release. Any other word puts it after.
	stages = map[string]int{"dev": -4, "a": -3, "alpha": -3, "b": -2, "beta": -2, "c": -1, "rc": -1, "pre": -1}
)

// IsVersion reports whether text is one version, with no bound, wildcard or build.
func IsVersion(text string) bool {
	return bareRelease.MatchString(text) && !strings.HasSuffix(text, ".")
}

// IsPreRelease reports whether a version is an alpha, a beta, a candidate or a development build.
func IsPreRelease(version string) bool { return preRelease.MatchString(version) }

// Compare orders versions as conda and PEP 440 both do: 12.4, 12.10rc1, 12.10, 12.10.post1, 12.10.1.
func Compare(a, b string) int {
	x, y := releaseParts.FindStringSubmatch(a), releaseParts.FindStringSubmatch(b)
	if x == nil || y == nil {
		return strings.Compare(a, b)
	}
	suffix := func(text string) []string { return suffixPart.FindAllString(strings.ToLower(text), -1) }
	return cmp.Or(
		comparePart(x[1], y[1]),
		compareParts(strings.Split(x[2], "."), strings.Split(y[2], ".")),
		compareParts(suffix(x[3]), suffix(y[3])),
	)
}

// compareParts takes a missing part for a zero.
func compareParts(a, b []string) int {
	length := max(len(a), len(b))
	pad := func(parts []string) []string { return append(parts, make([]string, length-len(parts))...) }
	return slices.CompareFunc(pad(a), pad(b), comparePart)
}

// comparePart compares numbers as text, since a date or a hash may not fit an integer.
func comparePart(a, b string) int {
	if stages[a] != 0 || stages[b] != 0 {
		return cmp.Compare(stages[a], stages[b])
	}
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// Minor gives the minor release that a version belongs to: 1.26 for 1.26.4, and 5.0 for 5.
func Minor(version string) string {
	parts := releaseParts.FindStringSubmatch(version)
	if parts == nil {
		return version
	}
	minor := strings.Join(strings.Split(parts[2]+".0", ".")[:2], ".")
	if parts[1] != "" {
		return parts[1] + "!" + minor
	}
	return minor
}

// Includes reports whether asking for one version may give another, as 5.0 may give 5.0.2 but not 5.01.
func Includes(asked, version string) bool { return strings.HasPrefix(version+".", asked+".") }

var (
	onlyNumbers = regexp.MustCompile(`^[\d.!]+$`)
	pipExtras   = regexp.MustCompile(`\[.*?\]`)
	// A build with no wildcard names one file, which no other version has.
	buildPattern = regexp.MustCompile(`[= <>,|~!]\d[\w.*+!]*[= ]([\w.+]*\*[\w.*+]*)$`)
)

// WithVersion replaces a spec's bounds by a version with its patches, of which a solver takes the newest
// that can be installed. The spec keeps its extras, its marker, and a build such as cpu*.
func (s Source) WithVersion(spec, version string) string {
	name, exact := leadingName.FindString(spec), !onlyNumbers.MatchString(version)
	if s == Pip {
		requirement, marker, hasMarker := strings.Cut(spec, ";")
		spec = name + pipExtras.FindString(requirement) + "==" + version
		if !exact {
			spec += ".*"
		}
		if hasMarker {
			spec += ";" + marker
		}
		return spec
	}
	build := buildPattern.FindStringSubmatch(spec)
	switch {
	case build == nil:
		return name + "=" + version
	case exact:
		return name + "=" + version + "=" + build[1]
	default: // Before a build, a bare version would be exact.
		return name + "=" + version + ".*=" + build[1]
	}
}
