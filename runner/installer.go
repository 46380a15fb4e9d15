package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/packages"
	"gpurepro/runner/internal/sandbox"
)

var (
	errNoConsent = errors.New("its owner has not allowed installs, which --install-packages does")
	errNoFolder  = errors.New("there is no folder to install packages in; set XDG_CACHE_HOME to one")
)

func newInstaller(box *sandbox.Box, options Options) *packages.Installer {
	const never = 365 * 24 * time.Hour // each use has a time limit of its own
	return packages.New(box, packages.Config{
		Folder: filepath.Join(options.StateDir, "packages"), MaxSize: options.Packages, MaxTime: never,
	})
}

// whyNoInstalls says what in the owner's choices keeps a job from installing.
func (r *Runner) whyNoInstalls(job Job) error {
	switch {
	case !r.options.InstallPackages || job.NoInstalls:
		return errNoConsent
	case r.options.StateDir == "":
		return errNoFolder
	}
	return nil
}

func (r *Runner) mayInstall(job Job) bool { return r.whyNoInstalls(job) == nil }

// InstallProblem says why this machine installs no packages, and what to do. It is nil when it does.
func (r *Runner) InstallProblem(ctx context.Context) error {
	if err := r.whyNoInstalls(Job{}); err != nil {
		return err
	}
	_, _, err := r.PackageTools(ctx)
	return err
}

// PackageTools returns the versions of the tools that install, or says how to get them. With no uv, micromamba gets
// one for the first repro that needs it.
func (r *Runner) PackageTools(ctx context.Context) (micromamba, uv string, err error) {
	tools, err := r.installer.Check(ctx)
	if failure, ok := errors.AsType[*packages.Error](err); ok {
		err = errors.New(failure.Reason)
	}
	return tools.Micromamba, tools.UV, err
}

// PackageVersions lists a package's releases, oldest first. The source is a manifest's key, "packages" or "pip".
func (r *Runner) PackageVersions(ctx context.Context, source, name string) ([]string, error) {
	if source != string(pkgspec.Conda) && source != string(pkgspec.Pip) {
		return nil, fmt.Errorf("%.40q is no source of packages", source)
	}
	if err := r.whyNoInstalls(Job{}); err != nil {
		return nil, err
	}
	ctx, cancel := withInstallLimit(ctx, repro.Limits{})
	defer cancel()
	return r.installer.Versions(ctx, pkgspec.Source(source), name)
}

// prefetch installs what a run of the job would, so that the run need not wait for it.
func (r *Runner) prefetch(ctx context.Context, job Job) error {
	if err := r.whyNoInstalls(job); err != nil {
		return err
	}
	ctx, cancel := withInstallLimit(ctx, job.Limits)
	defer cancel()
	placed, err := r.place(ctx, job)
	if err != nil || len(placed.lacks) > 0 {
		return err
	}
	for _, c := range job.Repro.Cases {
		if want := placed.environments[c.Name].want; !want.IsZero() {
			constraints := job.lockFor(c, want)
			installed, failure := r.installer.Install(ctx, want, constraints, io.Discard)
			essential, hasExtras := cuda.WithoutExtras(want, c.Packages, job.Repro.Needs)
			if hasExtras && packages.Is(failure, packages.Unsolvable) {
				installed, failure = r.installer.Install(ctx, essential, constraints, io.Discard)
			}
			installed.Close()
			err = errors.Join(err, failure)
		}
	}
	return err
}

func withInstallLimit(ctx context.Context, limits repro.Limits) (context.Context, context.CancelFunc) {
	limit := cmp.Or(limits.InstallTime, repro.DefaultLimits().InstallTime)
	reason := fmt.Sprintf("the limit is %s, which --max-install-time sets", limit)
	return awake.WithTimeoutCause(ctx, limit, &packages.Error{Kind: packages.TimeLimit, Reason: reason})
}

// lockFor picks the constraints for a case's install. Machines differ in whether they add a toolkit, so with no lock
// for exactly these packages, it takes the smallest that is for all of the case's own.
func (j Job) lockFor(c repro.Case, want repro.Packages) *repro.Lock {
	var best *repro.Lock
	for i, lock := range j.Locks {
		if lock.For.Equal(want) {
			return &j.Locks[i]
		}
		covers := containsAll(lock.For.Conda, c.Packages.Conda) && containsAll(lock.For.Pip, c.Packages.Pip)
		if covers && j.Toolkit == "" && (best == nil || len(lock.For.Names()) < len(best.For.Names())) {
			best = &j.Locks[i]
		}
	}
	return best
}

func containsAll(all, some []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}
