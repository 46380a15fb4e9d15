package propose

import (
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gpurepro/internal/pkgspec"
)

// packageLists returns the files at the top of a repro that list packages.
func packageLists(names []string) []string {
	return keep(names, expression(`(?i)\A(requirements\.txt|environment\.ya?ml)\z`).MatchString)
}

func (p *proposal) readPackageLists(in project) {
	seen := map[string]bool{}
	for _, name := range packageLists(in.files.Names()) {
		if hasExtension(strings.ToLower(name), ".txt") {
			p.readRequirements(in, name, seen)
		} else {
			p.readEnvironment(in, name, seen)
		}
	}
}

// readRequirements reads a file in pip's format. It skips those that it has seen, as they may include each other.
func (p *proposal) readRequirements(in project, name string, seen map[string]bool) {
	if seen[name] {
		return
	}
	seen[name] = true
	text := expression(`(^|[ \t])#.*`).ReplaceAllString(in.text(name), "")
	lines := strings.Split(strings.ReplaceAll(text, "\\\n", " "), "\n")
	p.addRequirements(in, name, lines, seen)
}

func (p *proposal) addRequirements(in project, file string, lines []string, seen map[string]bool) {
	lines = keep(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if len(lines) > maxMatches {
		p.note("Only the first %d requirements of %s were read.", maxMatches, file)
	}
	for _, line := range lines[:min(len(lines), maxMatches)] {
		line = strings.Join(strings.Fields(line), " ")
		other := first(captures(`\A(?:-r ?|--requirement[ =])(\S+)\z`, line))
		if included := path.Join(path.Dir(file), other); other != "" && in.files[included] != nil {
			p.readRequirements(in, included, seen)
		} else if other != "" {
			p.note("%s includes %s, which is not among the files.", file, withoutSecrets(other))
		} else {
			p.addRequirement(file, line)
		}
	}
}

func (p *proposal) addRequirement(file, line string) {
	spec := expression(` --hash[ =]\S+`).ReplaceAllString(line, "")
	if spec != line {
		p.note("The hashes in %s are left out. A run records those of what it installed.", file)
	}
	spec = expression(`\A([\w.-]+) ?(\[.*\])? ?\(([^()]*)\)`).ReplaceAllString(spec, "$1$2$3")
	if build := first(captures(`\A[^;@]*==[\d.a-z ]+(\+[\w.]+)`, spec)); build != "" {
		p.note("%s asks for %s. PyPI has no %s build, so this takes its usual one.", file, spec, build)
		spec = strings.Replace(spec, build, "", 1)
	}
	if pkgspec.Pip.Check(spec) != nil {
		p.note("Left out of %s, since a manifest takes only names and versions from PyPI: %s",
			file, withoutSecrets(line))
		return
	}
	p.packages.Pip = appendNew(p.packages.Pip, spec)
}

// withoutSecrets hides the credentials in an address, so that a note does not repeat them.
func withoutSecrets(text string) string {
	return expression(`(://)[^/\s]*@|(/t/)[^/\s]+|(\?)\S+`).ReplaceAllString(text, "$1$2$3…")
}

// readInlineMetadata reads the comment in which a script lists its own packages, as PEP 723 defines it.
func (p *proposal) readInlineMetadata(script string) {
	comment := first(captures(`^# /// script *\n((?:#(?: .*)?\n)+?)# /// *$`, script))
	var metadata struct {
		Python       string         `toml:"requires-python"`
		Dependencies []string       `toml:"dependencies"`
		Tool         map[string]any `toml:"tool"`
	}
	const source = "the script's metadata"
	if err := toml.Unmarshal([]byte(expression(`^# ?`).ReplaceAllString(comment, "")), &metadata); err != nil {
		p.note("No packages were taken from %s, which cannot be read: %v", source, err)
		return
	}
	if metadata.Python != "" {
		p.addConda(source, "python"+strings.ReplaceAll(metadata.Python, " ", ""))
	}
	for _, line := range metadata.Dependencies[:min(len(metadata.Dependencies), maxMatches)] {
		p.addRequirement(source, strings.TrimSpace(line))
	}
	if metadata.Tool["uv"] != nil {
		p.note("Left out of %s, since a manifest takes only names and versions from PyPI: [tool.uv]", source)
	}
}
