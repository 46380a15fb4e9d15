package share

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// packagesPrelude follows the prelude in the script of a repro that has packages.
//
//go:embed packages.sh
var packagesPrelude string

// anyPython is for wheels whose manifest names no Python. These releases have the most wheels.
const anyPython = "python>=3.10,<3.13"

// packageSettings sets what packagesPrelude needs to know of a case. The specs are the manifest's, and the run's lock
// gives only pins, since the agent that reported it can lie.
func (s Subject) packageSettings(c repro.Case) []string {
	if c.Packages.IsZero() {
		return []string{"environment=''"}
	}
	first := slices.IndexFunc(s.Record.Repro.Cases, func(other repro.Case) bool {
		return other.Packages.Equal(c.Packages)
	})
	lock := s.lockOf(s.Record.Repro.Cases[first])
	var python, unpinnedPython string
	if len(c.Packages.Pip) > 0 && !slices.ContainsFunc(c.Packages.Conda, isPython) {
		python, unpinnedPython = anyPython, anyPython
		if slices.ContainsFunc(lock.Conda, func(pin repro.Pin) bool { return isPython(pin.Name) }) {
			python = "python" // Its pin has the version.
		}
	}
	lines := func(all []string) string { return singleQuoted(strings.Join(all, "\n")) }
	return []string{
		fmt.Sprint("environment=$work/environment-", first+1),
		"python=" + singleQuoted(python) + " any_python=" + singleQuoted(unpinnedPython),
		"packages=" + singleQuoted(describePackages(c.Packages)),
		"conda=" + lines(c.Packages.Conda), "pip=" + lines(c.Packages.Pip),
		"conda_pins=" + lines(exactSpecs(lock.Conda)), "pip_pins=" + lines(exactSpecs(lock.Pip)),
	}
}

func isPython(spec string) bool { return pkgspec.Conda.Name(spec) == "python" }

// lockOf takes the first case of an environment, under which its install is recorded. It is zero with none.
func (s Subject) lockOf(c repro.Case) repro.Lock {
	for _, step := range s.Record.Steps {
		if step.Case == c.Name && step.End != nil && step.End.Lock != nil {
			return *step.End.Lock
		}
	}
	return repro.Lock{}
}

func exactSpecs(pins []repro.Pin) []string {
	var specs []string
	for _, pin := range pins {
		specs = append(specs, strings.TrimSuffix(pin.Name+"=="+pin.Version+"="+pin.Build, "="))
	}
	return specs
}

// describePackages is empty for none.
func describePackages(packages repro.Packages) string {
	var parts []string
	if len(packages.Conda) > 0 {
		parts = append(parts, strings.Join(packages.Conda, " ")+" from conda-forge")
	}
	if len(packages.Pip) > 0 {
		parts = append(parts, strings.Join(packages.Pip, " ")+" from PyPI")
	}
	return strings.Join(parts, "; ")
}

// aboutPackages is the README's sentences on what run.sh installs, and what it does not.
func (s Subject) aboutPackages() string {
	var text string
	if s.Record.Repro.HasPackages() {
		text = " It installs the manifest's packages in a temporary folder, at this run's versions where it can. " +
			"For that it needs [micromamba](https://mamba.readthedocs.io) 2 or later, which gets uv if wheels need it."
	}
	addedToolkit := slices.ContainsFunc(s.Record.Repro.Cases, func(c repro.Case) bool {
		return len(s.lockOf(c).For.Conda) > len(c.Packages.Conda)
	})
	if addedToolkit {
		text += " The run installed its CUDA toolkit, and the script uses yours."
	}
	return text
}
