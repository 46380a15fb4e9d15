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
)

// recordFile is what micromamba writes into a package once it has unpacked it.
const recordFile = "info/repodata_record.json"

// findUnpacked returns folders by the stems of their packages. How deep they lie depends on micromamba's version.
func findUnpacked(cache string, packages []condaPackage) map[string]string {
	folders := map[string]string{}
	filepath.WalkDir(cache+"/", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		var found condaPackage
		if readJSON(filepath.Join(name, recordFile), &found) != nil {
			return nil
		}
		same := func(p condaPackage) bool { return p.stem() == entry.Name() && p.SHA256 == found.SHA256 }
		if slices.ContainsFunc(packages, same) {
			folders[entry.Name()] = name
		}
		return fs.SkipDir
	})
	return folders
}

// collectStaged finds the packages that were just downloaded. micromamba leaves out any that the owner has in a cache
// of their own, so those are copied from there.
func (j *job) collectStaged(ctx context.Context, packages []condaPackage) (map[string]string, error) {
	staged := findUnpacked(j.staging(), packages)
	if len(staged) == len(packages) {
		return staged, nil
	}
	settings, err := j.mamba(ctx, []string{"config", "list", "pkgs_dirs"})
	if err != nil {
		return nil, err
	}
	for _, cache := range settings.Caches {
		for stem, folder := range findUnpacked(cache, packages) {
			if staged[stem] != "" {
				continue
			}
			staged[stem] = filepath.Join(j.staging(), stem)
			copying := hostCommand{args: []string{"cp", "-RP", "--preserve=timestamps", folder, staged[stem]}}
			if _, complaint, err := copying.run(ctx); err != nil {
				return nil, downloadError(complaint)
			}
		}
	}
	return staged, nil
}

// keepPackage moves an unpacked package, and takes the mirror out of the record that micromamba wrote into it.
func keepPackage(p condaPackage, from, to string) error {
	if from == "" || !isWhole(from) {
		return &Error{Kind: Download, Reason: fmt.Sprint(p.stem(), " was not unpacked whole")}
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
	if err := cmp.Or(err, json.Unmarshal(text, &record)); err != nil {
		return err
	}
	record["url"], record["channel"], record["fn"] = p.neutralURL(), "conda-forge", path.Base(p.neutralURL())
	text, _ = json.Marshal(record)
	return root.WriteFile(recordFile, text, 0o644)
}

// isWhole reports whether no file is shorter than its package says. micromamba can overlook a write that failed.
func isWhole(folder string) bool {
	var listing struct {
		Paths []struct {
			Path string `json:"_path"`
			Size int64  `json:"size_in_bytes"`
		} `json:"paths"`
	}
	if err := readJSON(filepath.Join(folder, "info", "paths.json"), &listing); err != nil {
		return errors.Is(err, os.ErrNotExist) // very old packages have no such list
	}
	for _, file := range listing.Paths {
		info, err := os.Lstat(filepath.Join(folder, file.Path))
		if err != nil || info.Mode().IsRegular() && info.Size() < file.Size {
			return false
		}
	}
	return true
}
