package packages

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// maxMinors bounds the minor releases of a wheel that we look for under one Python, since each takes a solve.
const maxMinors = 32

// listingPythons between them have a wheel of almost every release that any of pythons has.
var listingPythons = []string{"3.14", "3.12", "3.10", "3.8"}

// Versions lists a package's releases in ascending order, without pre-releases. For conda-forge it has all that were
// built for this platform. uv cannot list, so for PyPI it has only the newest patch with a wheel of each recent minor
// release. A package with no release is Unsolvable.
func (in *Installer) Versions(ctx context.Context, source pkgspec.Source, name string) ([]string, error) {
	if source.Check(name) != nil || !(repro.Software{Name: name, Version: "0"}).IsBare() {
		return nil, unsolvable("a package's name is needed, with no version")
	}
	ctx, cancel := in.withTimeLimit(ctx)
	defer cancel()
	defer in.cache.Evict()
	var versions []string
	err := in.withJob(ctx, "", func(ctx context.Context, j *job) (err error) {
		list := j.condaVersions
		if source == pkgspec.Pip {
			list = j.wheelVersions
		}
		versions, err = list(ctx, source.Name(name))
		return err
	})
	versions = slices.DeleteFunc(versions, func(version string) bool {
		return pkgspec.IsPreRelease(version) || !(repro.Software{Name: name, Version: version}).IsBare()
	})
	if err == nil && len(versions) == 0 {
		err = unsolvable(name + " has no release that can be installed here")
	}
	slices.SortFunc(versions, pkgspec.Compare)
	return slices.Compact(versions), in.explain(ctx, err)
}

func (j *job) condaVersions(ctx context.Context, name string) (versions []string, err error) {
	if err := j.prepareConda(ctx); err != nil {
		return nil, err
	}
	answer, err := j.mamba(ctx, []string{"search", name}, fromChannel)
	for _, p := range answer.Result.Packages {
		versions = append(versions, p.Version)
	}
	return versions, err
}

func (j *job) wheelVersions(ctx context.Context, name string) ([]string, error) {
	if err := j.prepareUV(ctx); err != nil {
		return nil, err
	}
	found := make([][]string, len(listingPythons))
	all, ctx := errgroup.WithContext(ctx)
	for i, python := range listingPythons {
		all.Go(func() (err error) {
			found[i], err = j.descend(ctx, name, python)
			return err
		})
	}
	err := all.Wait()
	versions := slices.Concat(found...)
	slices.SortFunc(versions, func(a, b string) int { return pkgspec.Compare(b, a) })
	return slices.CompactFunc(versions, func(a, b string) bool { return pkgspec.Minor(a) == pkgspec.Minor(b) }), err
}

// descend asks uv for the newest wheel, then for the newest below its minor release, and so on.
func (j *job) descend(ctx context.Context, name, python string) (versions []string, err error) {
	list, requirement := filepath.Join(j.scratch, "for-"+python+".txt"), name
	for range maxMinors {
		if err := writeLines(list, []string{requirement}); err != nil {
			return nil, err
		}
		text, err := j.uv.pip(ctx, python+".99", nil,
			"compile", "--no-deps", "--no-header", "--no-annotate", "--resolution", "highest", list)
		if Is(err, Unsolvable) {
			break
		}
		found := regexp.MustCompile(`(?m)^` + name + `==([\w.+!]+)`).FindSubmatch(text)
		if found == nil {
			return versions, err
		}
		versions = append(versions, string(found[1]))
		requirement = name + "<" + pkgspec.Minor(string(found[1]))
	}
	return versions, nil
}
