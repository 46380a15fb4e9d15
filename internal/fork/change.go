package fork

import (
	"maps"
	"reflect"
	"slices"

	"gpurepro/internal/sourcediff"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

// A Kind says how a fork differs from its original.
type Kind string

// The kinds of change. Each may include those before it.
const (
	Nothing  Kind = "nothing"
	Code     Kind = "code" // the sources, or how they are built
	Packages Kind = "packages"
	Rules    Kind = "rules" // what is run, or how it is judged
)

// A Change is what can be said of a fork without running it. It is stored as JSON.
type Change struct {
	Kind     Kind     `json:"kind"`
	Rules    string   `json:"rules,omitempty"`    // those that differ, as in "the symptom and the times"
	Warnings []string `json:"warnings,omitempty"` // why the symptom may be gone although the bug is not
}

// IsTestable reports whether runs can show that the change removes the bug.
func (c Change) IsTestable() bool { return c.Kind == Code || c.Kind == Packages }

// A Version is a repro with the values of its parameters.
type Version struct {
	*repro.Repro
	Values repro.Values
}

// Compare works out a fork's change. The results are the original's, and tell which lines its symptom printed.
func Compare(original, fork Version, results []repro.Result) Change {
	if rules := changedRules(original, fork); len(rules) > 0 {
		return Change{Kind: Rules, Rules: words.List(rules)}
	}
	diff := sourcediff.Of(original.Sources(), fork.Sources())
	change := Change{Kind: Nothing, Warnings: checkWarnings(original.Repro, diff, results)}
	if anyCase(original, fork, func(a, b repro.Case) bool { return a.Build != b.Build }) {
		change.Kind = Code
		change.Warnings = append(change.Warnings, "It changes the build command, and other flags can hide a bug.")
	}
	if len(diff) > 0 {
		change.Kind = Code
	}
	if anyCase(original, fork, func(a, b repro.Case) bool { return !a.Packages.Equal(b.Packages) }) {
		if change.Kind == Code {
			change.Warnings = append(change.Warnings, "It changes the code too, so the packages may not be the cause.")
		}
		change.Kind = Packages
	}
	return change
}

func changedRules(original, fork Version) (changed []string) {
	add := func(name string, differs bool) {
		if differs {
			changed = append(changed, name)
		}
	}
	inCases := func(differ func(a, b repro.Case) bool) bool { return anyCase(original, fork, differ) }
	add("the symptom", inCases(func(a, b repro.Case) bool {
		return !reflect.DeepEqual(a.Symptoms, b.Symptoms) || a.CleanExit != b.CleanExit
	}))
	add("the cases", !maps.Equal(roles(original), roles(fork)) || inCases(func(a, b repro.Case) bool {
		return !reflect.DeepEqual(otherSettings(a), otherSettings(b))
	}))
	add("the commands", inCases(func(a, b repro.Case) bool {
		return a.Run != b.Run || !maps.Equal(a.Env, b.Env) || a.JudgesBuild() && a.Build != b.Build
	}))
	add("the parameters", !maps.Equal(original.Values, fork.Values))
	add("the times", original.Timeout != fork.Timeout || inCases(func(a, b repro.Case) bool {
		return a.StopAfter != b.StopAfter
	}))
	add("the number of attempts", inCases(func(a, b repro.Case) bool { return a.Repeat != b.Repeat }))
	add("the needs", !slices.Equal(sortedNeeds(original), sortedNeeds(fork)))
	return changed
}

// otherSettings blanks all that is compared by name or cannot affect a verdict. So a setting that cases gain later
// makes a variant, and never a fix.
func otherSettings(c repro.Case) repro.Case {
	c.About, c.Artifacts = "", nil
	c.Build, c.Run, c.Env, c.Packages = "", "", nil, repro.Packages{}
	c.Symptoms, c.CleanExit, c.Repeat, c.StopAfter = nil, 0, 0, 0
	return c
}

// anyCase looks at the cases that both versions have.
func anyCase(original, fork Version, differ func(a, b repro.Case) bool) bool {
	return slices.ContainsFunc(original.Cases, func(a repro.Case) bool {
		b, kept := fork.Case(a.Name)
		return kept && differ(a, b)
	})
}

func roles(v Version) map[string]repro.Role {
	byName := map[string]repro.Role{}
	for _, c := range v.Cases {
		byName[c.Name] = c.Role
	}
	return byName
}

func sortedNeeds(v Version) []repro.Need { return slices.Sorted(slices.Values(v.Needs)) }
