package store

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/likeness"
	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// maxSoftwareFacets bounds the words for a report's software, over all its runs.
const maxSoftwareFacets = 2000

// queryPart matches a word, with any version that follows it as in "numpy 2.4" or "numpy==2.4".
var queryPart = regexp.MustCompile(`([^\s=]+)(?:[\s=]+v?(\d[^\s,]*))?`)

// softwareFacet is a word that stands for a name with the start of a version, or with none. Software is not indexed
// as text, where "numpy 2.4" would also find NumPy 1.26.4 beside any other 2.
func softwareFacet(name, version string) string {
	sum := sha256.Sum256([]byte(pkgspec.Pip.Name(name) + " " + strings.ToLower(version)))
	return fmt.Sprintf("s%x", sum[:8])
}

func withSoftware(stored string, result repro.Result) string {
	facets := strings.Fields(stored)
	add := func(name, version string) {
		if facet := softwareFacet(name, version); len(facets) < maxSoftwareFacets && !slices.Contains(facets, facet) {
			facets = append(facets, facet)
		}
	}
	for _, c := range result.Cases {
		for _, s := range c.Software {
			add(s.Name, "")
			add(s.Name, s.Version)
			for i, r := range s.Version {
				if r == '.' || r == '+' {
					add(s.Name, s.Version[:i])
				}
			}
		}
	}
	slices.Sort(facets)
	return strings.Join(facets, " ")
}

// queryTerms asks for each part of a text as words or as software. Only letters and digits get through, so no text
// is a syntax error.
func queryTerms(text string) []string {
	var terms []string
	left := maxQueryWords
	for _, part := range queryPart.FindAllStringSubmatch(text, -1) {
		words := likeness.Split(part[0])
		words = words[:min(len(words), left)]
		if len(words) == 0 {
			continue
		}
		left -= len(words)
		term := wordsTerm(words)
		if name := strings.TrimRight(part[1], ","); (repro.Software{Name: name, Version: "0"}).IsBare() {
			term = "(" + term + " OR facets : " + softwareFacet(name, part[2]) + ")"
		}
		terms = append(terms, term)
	}
	return terms
}

func wordsTerm(words []string) string {
	return `{title about clues} : ("` + strings.Join(words, `" "`) + `")`
}
