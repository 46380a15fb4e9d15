package packages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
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
	recordFile     = "info/repodata_record.json"

	progressInterval = 2 * time.Second
)

func (p condaPackage) stem() string { return p.Name + "-" + p.Version + "-" + p.Build }

func (p condaPackage) entryName() string {
	return path.Join(downloadsKind, p.stem()+"-"+digest(p.Subdir, p.SHA256, p.MD5, p.Size))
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
	staged := j.staged(missing)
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
		if done := len(j.staged(packages)); done > reported {
			reported = done
			j.log.say("Downloaded %d of %d", done, len(packages))
		}
	})()
	_, err := j.mamba(ctx, []string{"install", "--download-only", "--prefix", j.emptyPrefix()}, which)
	return err
}

// staged finds the unpacked folders by their stems. How deep they lie depends on the version of micromamba.
func (j *job) staged(packages []condaPackage) map[string]string {
	folders := map[string]string{}
	filepath.WalkDir(j.staging(), func(name string, entry fs.DirEntry, err error) error {
		isWanted := func(p condaPackage) bool { return p.stem() == entry.Name() }
		if err == nil && entry.IsDir() && slices.ContainsFunc(packages, isWanted) {
			folders[entry.Name()] = name
			return fs.SkipDir
		}
		return nil
	})
	return folders
}

// keepPackage moves an unpacked package, and takes the mirror out of the record that micromamba wrote into it.
func keepPackage(p condaPackage, from, to string) error {
	if from == "" {
		return fmt.Errorf("micromamba did not unpack %s", p.stem())
	}
	if err := errors.Join(os.Rename(from, to), makeReadable(filepath.Dir(to))); err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	var record map[string]any
	text, err := root.ReadFile(recordFile)
	if err = cmp.Or(err, json.Unmarshal(text, &record)); err != nil {
		return err
	}
	record["url"], record["channel"], record["fn"] = p.neutralURL(), "conda-forge", path.Base(p.neutralURL())
	text, _ = json.Marshal(record)
	return root.WriteFile(recordFile, text, 0o644)
}

// makeReadable lets commands read a folder whatever the owner's umask, since root's run as nobody. It removes pipes
// and sockets, through which commands could reach each other even on a read-only mount.
func makeReadable(folder string) error {
	return filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		if !entry.IsDir() && !entry.Type().IsRegular() {
			return os.Remove(name)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if entry.IsDir() || info.Mode()&0o100 != 0 {
			mode = 0o755
		}
		if info.Mode()&^fs.ModeDir == mode {
			return nil
		}
		return os.Chmod(name, mode)
	})
}
