package propose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/words"
)

// readEnvironment reads conda's environment.yml.
func (p *proposal) readEnvironment(in project, file string, seen map[string]bool) {
	var environment struct {
		Channels     []string
		Dependencies []any
		Variables    map[string]any
	}
	if err := yaml.Unmarshal([]byte(in.text(file)), &environment); err != nil {
		p.note("No packages were taken from %s, which cannot be read: %v", file, err)
		return
	}
	if len(environment.Dependencies) == 0 {
		p.note("%s lists no dependencies.", file)
	}
	others := keep(environment.Channels, func(c string) bool { return c != "conda-forge" && c != "nodefaults" })
	if len(others) > 0 {
		p.note("%s also takes packages from %s. Here all come from conda-forge, whose names and builds may differ.",
			file, withoutSecrets(words.List(others)))
	}
	if len(environment.Variables) > 0 {
		names := slices.Sorted(maps.Keys(environment.Variables))
		p.note("%s sets %s. Add to env what the bug needs.", file, words.List(names))
	}
	for _, entry := range environment.Dependencies[:min(len(environment.Dependencies), maxMatches)] {
		section, _ := entry.(map[string]any)
		if requirements, isPip := section["pip"].([]any); isPip {
			var lines []string
			for _, line := range requirements {
				lines = append(lines, fmt.Sprint(line))
			}
			p.addRequirements(in, file, lines, seen)
			continue
		}
		spec := strings.TrimPrefix(fmt.Sprint(entry), "conda-forge::")
		if len(others) > 0 { // Another channel's builds have other names.
			spec = expression(`\A([\w.-]+==?[^=]+)=[^=]+\z`).ReplaceAllString(spec, "$1")
		}
		if spec != "pip" {
			p.addConda(file, spec)
		}
	}
}

func (p *proposal) addConda(file, spec string) {
	if pkgspec.Conda.Check(spec) != nil {
		p.note("Left out of %s, since a manifest takes only names and versions from conda-forge: %s",
			file, withoutSecrets(spec))
		return
	}
	p.packages.Conda = appendNew(p.packages.Conda, spec)
}
