package sweep

import (
	"slices"
	"strings"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// maxOptions bounds the work on a manifest with very many packages and parameters.
const maxOptions = 40

// An Option is something that a repro can be swept over.
type Option struct {
	Plan           // with the default values
	Current string // the manifest's spec or the parameter's value; empty for a toolkit or driver of the machine
	rank    rank
}

// A rank says how likely an option is to be the one that is wanted. The first is likeliest.
type rank int

const (
	differsBetweenCases rank = iota
	pinned
	usedByTheRun
	named
	parameter
	interpreter // It is usually pinned only so that the other packages can be installed.
)

// CanJudge reports whether the repro declares a symptom, without which it cannot be swept.
func CanJudge(r *repro.Repro) bool { return slices.ContainsFunc(r.Cases, isJudgedBug) }

// Options lists what is worth sweeping over, the likeliest first. The machine is that of a run, and may be nil.
func Options(r *repro.Repro, values repro.Values, machine *repro.Machine) []Option {
	var options []Option
	add := func(request Request, current string, rank rank) {
		known := slices.ContainsFunc(options, func(o Option) bool { return o.Name == request.Package })
		if known || len(options) >= maxOptions {
			return
		}
		if plan, err := New(r, values, request); err == nil {
			options = append(options, Option{Plan: plan, Current: current, rank: rank})
		}
	}
	if i := slices.IndexFunc(r.Cases, isJudgedBug); i >= 0 {
		for _, source := range []pkgspec.Source{pkgspec.Pip, pkgspec.Conda} {
			for _, spec := range specsOf(r.Cases[i], source) {
				add(Request{Package: source.Name(spec)}, spec, rankOf(r, source, spec))
			}
		}
	}
	if slices.ContainsFunc(r.Needs, isToolkitNeed) {
		add(Request{Package: ToolkitName}, "", usedByTheRun)
	}
	if r.Uses(repro.NeedOpenCL) && (machine == nil || slices.ContainsFunc(machine.OpenCL, isPoCL)) {
		add(Request{Package: "pocl"}, "", usedByTheRun)
	}
	for _, param := range r.Params {
		add(Request{Param: param.Name}, values[param.Name], parameter)
	}
	slices.SortStableFunc(options, func(a, b Option) int { return int(a.rank - b.rank) })
	return options
}

func rankOf(r *repro.Repro, source pkgspec.Source, spec string) rank {
	name := source.Name(spec)
	hasAnother := func(c repro.Case) bool {
		specs := specsOf(c, source)
		return !slices.Contains(specs, spec) && slices.ContainsFunc(specs, isNamed(source, name))
	}
	switch {
	case slices.ContainsFunc(r.Cases, hasAnother):
		return differsBetweenCases
	case name == "python":
		return interpreter
	case strings.ContainsAny(spec, "=<> "):
		return pinned
	}
	return named
}

func specsOf(c repro.Case, source pkgspec.Source) []string {
	if source == pkgspec.Pip {
		return c.Packages.Pip
	}
	return c.Packages.Conda
}

func isToolkitNeed(need repro.Need) bool {
	kind, _ := need.Split()
	return kind == string(repro.NeedCUDA)
}

func isPoCL(platform string) bool {
	return strings.Contains(platform, "Portable Computing Language") || strings.Contains(platform, "PoCL")
}
