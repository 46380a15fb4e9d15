package packages

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gpurepro/repro"
)

const (
	// downloadsKind holds one entry for each conda package, unpacked and with no trace of where it came from.
	downloadsKind  = "downloads"
	unpackedFolder = "package"

	progressInterval = 2 * time.Second
)

func (p condaPackage) stem() string { return p.Name + "-" + p.Version + "-" + p.Build }

func (p condaPackage) entryName() string {
	return path.Join(downloadsKind, p.stem()+"-"+digest(p.Subdir, p.SHA256, p.MD5, p.Size))
}

func (j *job) unpacked(p condaPackage) string {
	return filepath.Join(j.config.Folder, p.entryName(), unpackedFolder)
}

// neutralURL stands for the package's address in all that a script or a repro can read. Nothing is there.
func (p condaPackage) neutralURL() string {
	return "file:///conda-forge/" + path.Base(p.Subdir) + "/" + p.stem() + ".conda"
}

// explicitList is micromamba's format for packages that need no solve.
func explicitList(packages []condaPackage, address func(condaPackage) string) []string {
	lines := []string{"@EXPLICIT"}
	for _, p := range packages {
		lines = append(lines, strings.TrimSuffix(address(p)+"#"+cmp.Or(p.SHA256, p.MD5), "#"))
	}
	return lines
}

// download brings the packages into the cache, and holds them there for the rest of the job.
func (j *job) download(ctx context.Context, solution []condaPackage) error {
	var missing []condaPackage
	var size repro.Size
	for _, p := range solution {
		if entry := j.cache.Get(p.entryName()); entry != nil {
			j.hold(entry)
		} else {
			missing, size = append(missing, p), size+repro.Size(p.Size)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if size > j.config.MaxSize {
		return j.tooLarge()
	}
	j.log.say("Downloading %s (%s)", count(len(missing)), size)
	if err := j.stage(ctx, missing); err != nil {
		return err
	}
	staged, err := j.collectStaged(ctx, missing)
	if err != nil {
		return err
	}
	for _, p := range missing {
		entry, err := j.cache.Obtain(ctx, p.entryName(), nil, func(folder string) error {
			return keepPackage(p, staged[p.stem()], filepath.Join(folder, unpackedFolder))
		})
		if err != nil {
			return err
		}
		j.hold(entry)
	}
	return os.RemoveAll(j.staging())
}

// stage has micromamba download, check and unpack the packages.
func (j *job) stage(ctx context.Context, packages []condaPackage) error {
	list := filepath.Join(j.scratch, "missing.txt")
	if err := writeLines(list, explicitList(packages, func(p condaPackage) string { return p.URL })); err != nil {
		return err
	}
	which := []string{"--file", list}
	// micromamba masks a credential in the addresses that it prints. It must then find them again, which is slower.
	if slices.ContainsFunc(packages, func(p condaPackage) bool { return strings.Contains(p.URL, "***") }) {
		which = append([]string{"--no-deps"}, fromChannel...)
		for _, p := range packages {
			which = append(which, exactSpec(p.pin()))
		}
	}
	reported := 0
	defer every(progressInterval, func() {
		if done := len(findUnpacked(j.staging(), packages)); done > reported {
			reported = done
			j.log.say("Downloaded %d of %d", done, len(packages))
		}
	})()
	_, err := j.mamba(ctx, []string{"install", "--download-only", "--prefix", j.emptyPrefix()}, which)
	return err
}
