package runner

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/toolkits"
	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/cuda"
)

// companionPackages are no part of a toolkit. They are installed with one for a repro that needs them, so that a
// machine with only a driver runs every CUDA preset.
var companionPackages = map[repro.Need]string{"lib:openblas": "openblas"}

// couldInstallToolkitOn reports whether the job wants a toolkit that the seat lacks, and that an install could give.
func (j Job) couldInstallToolkitOn(s seat) bool {
	bounds, _ := toolkits.Wanted(j.needsOn(s.Machine), j.Toolkit)
	ofUse := s.Machine.MayRunCUDA() || j.Toolkit != "" // with no working GPU, no toolkit meets a need
	return ofUse && !j.hasToolkitOn(s) && len(toolkits.Usable(s.Machine, bounds)) > 0
}

// toolkitSpecs names the packages of a toolkit for a job. It is nil if the seat's own will do, or none may be had.
func (r *Runner) toolkitSpecs(ctx context.Context, s seat, job Job) ([]string, error) {
	needs := job.needsOn(s.Machine)
	if !job.couldInstallToolkitOn(s) || !r.mayInstall(job) {
		return nil, nil
	}
	bare := r.bareEnvironment(nil, gpu.Toolkit{}, nil)
	request := cuda.ToolkitRequest{
		Repro: job.Repro, Needs: slices.Concat(needs, plans[job.Kind].tools), Machine: s.Machine, GCC: r.gcc(ctx, bare),
	}
	request.Bounds, _ = toolkits.Wanted(needs, job.Toolkit)
	specs, ownCompiler := request.Specs()
	for _, need := range needs {
		name, known := companionPackages[need]
		if !known || specs == nil {
			continue
		}
		met, _, err := r.meets(ctx, need, bare)
		if err != nil {
			return nil, err
		}
		if !met || ownCompiler { // an installed compiler does not look in the machine's folders
			specs = append(specs, name)
		}
	}
	return specs, nil
}

// gcc returns the major version of the machine's compiler for C and C++, or 0 if it has none.
func (r *Runner) gcc(ctx context.Context, env *environment) int {
	const script = "command -v cc >/dev/null && command -v g++ >/dev/null && gcc -dumpversion"
	output, _ := r.runHelper(ctx, helperCommand{script: script, env: env})
	major, _, _ := strings.Cut(strings.TrimSpace(output), ".")
	version, _ := strconv.Atoi(major)
	return version
}

// packagesOf returns all that is to be installed for a case, given the packages of a toolkit, if any.
func (j Job) packagesOf(c repro.Case, toolkit []string) repro.Packages {
	want := c.Packages
	switch {
	case !cuda.BringsToolkit(want):
		want.Conda = slices.Concat(want.Conda, toolkit)
	case j.Toolkit != "":
		want.Conda = cuda.WithRelease(want.Conda, j.Toolkit)
	}
	return want
}

// ToolkitVersions lists, oldest first, what a job on a seat can have as its Toolkit: the machine's own toolkits, and
// the newest patch of each other release that can be installed for its driver and GPU. An empty seatID stands for
// the first seat. With an error, the list has only the machine's own.
func (r *Runner) ToolkitVersions(ctx context.Context, seatID string) ([]string, error) {
	chosen := r.seats[max(0, slices.IndexFunc(r.seats, func(s seat) bool { return s.ID == seatID }))]
	var versions, published []string
	for _, s := range r.seats {
		if s.GPU == chosen.GPU && s.toolkit.Version != "" {
			versions = append(versions, s.toolkit.Version)
		}
	}
	var err error
	if r.InstallProblem(ctx) == nil {
		published, err = r.PackageVersions(ctx, string(pkgspec.Conda), cuda.CompilerPackage)
	}
	for _, release := range toolkits.Usable(chosen.Machine, nil) {
		for _, version := range slices.Backward(published) {
			ofRelease := func(v string) bool { return pkgspec.Includes(release.Version, v) }
			if ofRelease(version) && !slices.ContainsFunc(versions, ofRelease) {
				versions = append(versions, version)
			}
		}
	}
	slices.SortFunc(versions, pkgspec.Compare)
	return versions, err
}
