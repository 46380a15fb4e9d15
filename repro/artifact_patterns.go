package repro

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxArtifactPatterns = 32
	maxPatternBraces    = 3 // Each pair multiplies the time that matching takes.
)

func parseArtifacts(t table) []string {
	const key = "artifacts"
	patterns := t.texts(key)
	if len(patterns) > maxArtifactPatterns {
		t.fail(key, "has more than %d patterns", maxArtifactPatterns)
	}
	for _, p := range patterns {
		switch {
		case path.IsAbs(p) || strings.HasPrefix(p, "~/") || slices.Contains(strings.Split(p, "/"), ".."):
			t.fail(key, "%.80q is outside the working folder; have the command write or copy the files there", p)
		case len(p) > maxNameBytes || strings.Count(p, "{") > maxPatternBraces:
			t.fail(key, "%.80q has more than %d bytes or %d pairs of braces", p, maxNameBytes, maxPatternBraces)
		case strings.HasSuffix(p, "/") || p == ".":
			t.fail(key, "%.80q is a folder; write %.80q for its files", p, path.Join(p, "**"))
		case p == "" || !doublestar.ValidatePattern(p):
			t.fail(key, `%.80q is no pattern, such as "*.ptx" or "dump/**"`, p)
		}
	}
	return patterns
}

// Keeps reports whether the case asks for a file of its working folder as an artifact.
func (c Case) Keeps(name string) bool {
	return slices.ContainsFunc(c.Artifacts, func(p string) bool {
		return doublestar.MatchUnvalidated(path.Clean(p), name)
	})
}
