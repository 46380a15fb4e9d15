package packages

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/internal/pkgspec"
)

// pythons are tried in this order when a repro names none. The first has wheels of the most releases, old and new.
var pythons = strings.Fields("3.12 3.11 3.13 3.10 3.14 3.9 3.8 3.15")

// solveWithPython solves the conda packages. For wheels it adds a Python, unless they name one.
func (j *job) solveWithPython(ctx context.Context) ([]condaPackage, error) {
	if len(j.want.Pip) == 0 || j.namesConda("python") {
		return j.solve(ctx, j.want.Conda)
	}
	if locked, ok := findPin(j.pins.Conda, "python"); ok {
		return j.solve(ctx, append(slices.Clone(j.want.Conda), "python="+pkgspec.Minor(locked.Version)))
	}
	var wheelsProblem, condaProblem error
	for _, python := range pythons {
		if err := j.tryWheels(ctx, python); Is(err, Unsolvable) {
			wheelsProblem = cmp.Or(wheelsProblem, err)
			continue
		} else if err != nil {
			return nil, err
		}
		solution, err := j.solve(ctx, append(slices.Clone(j.want.Conda), "python="+python))
		if !Is(err, Unsolvable) {
			return solution, err
		}
		if condaProblem == nil && len(j.want.Conda) > 0 {
			// If Python is not the obstacle, no other version will help.
			if _, err := j.solve(ctx, j.want.Conda); err != nil {
				return nil, err
			}
		}
		condaProblem = cmp.Or(condaProblem, err)
	}
	if condaProblem == nil && len(j.want.Conda) > 0 {
		// The conda packages may provide a requirement that has no wheel, and then they bring a Python.
		solution, err := j.solve(ctx, j.want.Conda)
		if _, hasPython := pythonOf(solution); hasPython || err != nil {
			return solution, err
		}
	}
	return nil, cmp.Or(condaProblem, wheelsProblem)
}

func (j *job) namesConda(name string) bool {
	return slices.ContainsFunc(j.want.Conda, func(spec string) bool { return pkgspec.Conda.Name(spec) == name })
}

// tryWheels solves the requirements for a version of Python, and downloads no more than that takes.
func (j *job) tryWheels(ctx context.Context, python string) error {
	if err := j.prepareUV(ctx); err != nil {
		return err
	}
	request, err := j.pipRequest(nil)
	if err != nil {
		return err
	}
	// A late patch, as the solve will choose, so that a wheel which shuns the first ones is not ruled out.
	args := append([]string{"install", "--dry-run", "--prefix", filepath.Join(j.scratch, "trial")}, request...)
	_, err = j.uv.pip(ctx, python+".99", nil, args...)
	return err
}

// pythonOf returns the Python of a solution, if it has one.
func pythonOf(solution []condaPackage) (condaPackage, bool) {
	if i := slices.IndexFunc(solution, func(p condaPackage) bool { return p.Name == "python" }); i >= 0 {
		return solution[i], true
	}
	return condaPackage{}, false
}
