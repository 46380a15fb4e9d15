// Package pkgspec reads the package specs of a manifest. It takes a name with bounds on its version,
// and nothing that could send a package tool to another channel, index, address or path.
package pkgspec

import (
	"errors"
	"regexp"
	"strings"
)

const maxBytes = 200

// A Source is where packages come from, named by its key in the manifest.
type Source string

// The sources.
const (
	Conda Source = "packages" // conda-forge
	Pip   Source = "pip"      // PyPI
)

const (
	name       = `[A-Za-z0-9_][\w.-]*`
	version    = `[\d*][\w.*+!]*`
	condaBound = `(?:==|!=|<=|>=|~=|[=<>])? *` + version
	pipBound   = `(?:===|==|!=|<=|>=|~=|[<>]) *` + version
)

var (
	shapes = map[Source]*regexp.Regexp{
		// A build may follow the version, as in pytorch=2.7.1=cpu*.
		Conda: regexp.MustCompile(`^(` + name + `)(?: *` + condaBound + `(?: *[,|] *` + condaBound + `)*` +
			`(?:[= ][\w.*+]+)?)?$`),
		// Extras may follow the name, and a marker the bounds, as in jax[cuda12]>=0.5; os_name == "posix".
		Pip: regexp.MustCompile(`^(` + name + `)(?:\[[\w., -]+\])?(?: *` + pipBound + `(?: *, *` + pipBound + `)*)?` +
			`(?: *;[\w "'<>=!~.,()*+-]+)?$`),
	}
	// Both tools take a word with such an ending for a file.
	fileEnding = regexp.MustCompile(`(?i)\.(conda|whl|zip|tar|gz|tgz|bz2|tbz|` +
		`xz|txz|lz|tlz|lzma|zst|txt|ya?ml|toml|lock)\b`)
	leadingName = regexp.MustCompile(`^` + name)
	separators  = regexp.MustCompile(`[-_.]+`)
)

// Check refuses a spec that is malformed or forbidden. Its error completes a sentence about the spec.
func (s Source) Check(spec string) error {
	switch {
	case len(spec) > maxBytes:
		return errors.New("is too long to be a package with its version")
	case strings.HasPrefix(spec, "-"):
		return errors.New("is an option, and a manifest names only packages")
	case strings.ContainsAny(spec, `/\@:$`), strings.HasPrefix(spec, "."), s.namesFile(spec):
		return errors.New("names a channel, address or path; give only a package's name and version")
	case shapes[s].MatchString(spec):
		return nil
	case s == Pip:
		return errors.New(`is not a requirement such as "torch==2.7.1" or "numpy<2"`)
	default:
		return errors.New(`is not a package such as "pocl=6.0" or "python>=3.11"`)
	}
}

// namesFile lets ruamel.yaml and its like through, which are packages.
func (s Source) namesFile(spec string) bool {
	return fileEnding.MatchString(spec) && !strings.HasPrefix(strings.ToLower(spec), "ruamel.yaml")
}

// Name is the name in a spec, spelled the one way that its source compares names.
func (s Source) Name(spec string) string {
	name := strings.ToLower(leadingName.FindString(spec))
	if s == Pip {
		return separators.ReplaceAllString(name, "-")
	}
	return name
}
