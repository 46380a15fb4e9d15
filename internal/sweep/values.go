package sweep

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/toolkits"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

const (
	// maxValues bounds any list of values.
	maxValues = 64
	// maxMinors is how many of the latest minor releases a default list has.
	maxMinors = 32
	// fractionPowers is how many powers of two below its far end are tried for a fraction that may be zero.
	fractionPowers = 10
)

// NeedsReleases reports whether the plan has no values until WithReleases gives it some.
func (p Plan) NeedsReleases() bool { return len(p.Values) == 0 }

// WithReleases takes the newest patch of each of the latest minor releases. The list may come from an agent, so
// it may be in any order and hold anything. The error is a *repro.Problem.
func (p Plan) WithReleases(releases []string) (Plan, error) {
	releases = slices.DeleteFunc(slices.Clone(releases), func(version string) bool {
		return !p.isVersion(version) || pkgspec.IsPreRelease(version)
	})
	slices.SortStableFunc(releases, func(a, b string) int { return pkgspec.Compare(b, a) })
	newest := slices.CompactFunc(releases, func(a, b string) bool {
		return pkgspec.Compare(pkgspec.Minor(a), pkgspec.Minor(b)) == 0
	})
	if len(newest) == 0 {
		return p, problem("", "%s has no release that can be installed on this machine", p.Name)
	}
	p.Values, p.AnyPatch = newest[:min(len(newest), maxMinors)], p.Kind != Toolkit
	slices.Reverse(p.Values)
	if p.Kind == Toolkit { // The last number of nvcc's version is no patch that could be asked for.
		for i, version := range p.Values {
			p.Values[i] = pkgspec.Minor(version)
		}
	}
	return p, nil
}

func (p Plan) isVersion(text string) bool {
	if p.Kind == Toolkit {
		return toolkits.IsVersion(text)
	}
	return pkgspec.IsVersion(text) && p.Kind.Source().Check("name=="+text) == nil
}

func (p Plan) checkVersions(given []string) ([]string, error) {
	var versions []string
	for _, version := range given {
		version = strings.TrimSpace(version)
		if !p.isVersion(version) {
			return nil, problem("values", "%q is not a bare version such as 12.4", words.Clip(version, 80))
		}
		if !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	for _, wide := range versions {
		for _, narrow := range versions {
			if wide != narrow && pkgspec.Includes(wide, narrow) {
				return nil, problem("values", "%s stands for its newest release, which may be %s; write it in full",
					wide, narrow)
			}
		}
	}
	slices.SortStableFunc(versions, pkgspec.Compare)
	return versions, nil
}

// paramValues spells each value as Resolve does. Choices keep the manifest's order.
func paramValues(r *repro.Repro, param repro.Param, given []string) ([]string, error) {
	switch {
	case len(given) > 0:
	case len(param.Choices) > maxValues:
		return nil, problem("values", "%s has more than %d choices; list those to try", param.Name, maxValues)
	case param.Choices != nil:
		given = param.Choices
	default:
		given = endsAndPowersOfTwo(param)
	}
	var values []string
	for _, text := range given {
		resolved, err := r.Resolve(repro.Values{param.Name: text})
		if err != nil {
			return nil, err
		}
		if resolved[param.Name] == Original {
			return nil, problem("values", "an empty choice cannot be a point; list the others")
		}
		values = append(values, resolved[param.Name])
	}
	order := compareNumbers
	if param.Choices != nil {
		order = func(a, b string) int { return slices.Index(param.Choices, a) - slices.Index(param.Choices, b) }
	}
	slices.SortFunc(values, order)
	return slices.Compact(values), nil
}

// endsAndPowersOfTwo leaves out every second power, and so on, until a vast range fits the limit.
func endsAndPowersOfTwo(param repro.Param) []string {
	least := 1.0
	switch {
	case param.Whole:
	case param.Min > 0 || param.Max < 0:
		least = min(math.Abs(param.Min), math.Abs(param.Max))
	default:
		least = min(1, math.Ldexp(max(-param.Min, param.Max), -fractionPowers))
	}
	for stride := 1; ; stride++ {
		numbers := []float64{0}
		for exponent := -1074; exponent < 1024; exponent++ {
			if power := math.Ldexp(1, exponent); power >= least && exponent%stride == 0 {
				numbers = append(numbers, power, -power)
			}
		}
		values := []string{formatNumber(param.Min), formatNumber(param.Max)}
		for _, number := range numbers {
			if param.Min < number && number < param.Max {
				values = append(values, formatNumber(number))
			}
		}
		if len(values) <= maxValues {
			return values
		}
	}
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// parseNumber is for values, which have been checked.
func parseNumber(value string) float64 {
	number, _ := strconv.ParseFloat(value, 64)
	return number
}

func compareNumbers(a, b string) int { return cmp.Compare(parseNumber(a), parseNumber(b)) }
