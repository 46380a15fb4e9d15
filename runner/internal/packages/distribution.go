package packages

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// A distribution is a Python package as its metadata describes it.
type distribution struct {
	name, version string
	folder        string // of the metadata, relative to where it was found
	metadata      string
	wheel         string // the WHEEL file, which a stub lacks
}

var (
	metadataFiles = []string{"*.dist-info/METADATA", "*.egg-info/PKG-INFO"}
	nameField     = regexp.MustCompile(`(?m)^Name: *(\w[\w.-]*)`)
	versionField  = regexp.MustCompile(`(?m)^Version: *(\d[\w.+!]*)`)
	tagField      = regexp.MustCompile(`(?m)^Tag: *(\S+)`)
)

// findDistributions reads a prefix or an unpacked conda package, and follows no link out of it.
func findDistributions(folder string) (found []distribution) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, site := range []string{"site-packages/", "lib*/python*/site-packages/"} {
		for _, pattern := range metadataFiles {
			files, _ := fs.Glob(root.FS(), site+pattern)
			for _, file := range files {
				metadata, _ := root.ReadFile(file)
				wheel, _ := root.ReadFile(path.Join(path.Dir(file), "WHEEL"))
				name, version := nameField.FindSubmatch(metadata), versionField.FindSubmatch(metadata)
				if name != nil && version != nil {
					found = append(found, distribution{
						name: pkgspec.Pip.Name(string(name[1])), version: string(version[1]),
						folder: path.Dir(file), metadata: string(metadata), wheel: string(wheel),
					})
				}
			}
		}
	}
	return found
}

// condaDistributions lists what conda packages provide. A wheel may replace one, unless the repro names its package.
func (j *job) condaDistributions(solution []condaPackage) (all, named []distribution) {
	for _, p := range solution {
		found := findDistributions(j.unpacked(p))
		all = append(all, found...)
		if j.namesConda(p.Name) {
			named = append(named, found...)
		}
	}
	return all, named
}

// writeStub makes uv take the distribution for installed, with none of its code there.
func (d distribution) writeStub(site string) error {
	folder := strings.ReplaceAll(d.name, "-", "_") + "-" + d.version + ".dist-info"
	return errors.Join(
		writeLines(filepath.Join(site, folder, "METADATA"), []string{d.metadata}),
		writeLines(filepath.Join(site, folder, "RECORD"), []string{folder + "/METADATA,,", folder + "/RECORD,,"}),
	)
}

func (d distribution) isStub() bool { return d.wheel == "" }

// A listedWheel is a wheel in a pylock.toml.
type listedWheel struct {
	URL    string
	Hashes struct{ SHA256 string }
}

// wheelPins asks uv for the hashes, which it does not record as it installs. An index need not publish any.
func (j *job) wheelPins(ctx context.Context, python string, unpacked []distribution) (pins []repro.Pin) {
	var exact []string
	for _, d := range unpacked {
		exact = append(exact, d.name+"=="+d.version)
	}
	var listing struct {
		Packages []struct {
			Name   string
			Wheels []listedWheel
		}
	}
	if list := filepath.Join(j.scratch, "unpacked.txt"); writeLines(list, exact) == nil {
		text, _ := j.uv.pip(ctx, python, nil, "compile", "--no-deps", "--format", "pylock.toml", list)
		toml.Unmarshal(text, &listing)
	}
	listed := map[string][]listedWheel{}
	for _, p := range listing.Packages {
		listed[p.Name] = p.Wheels
	}
	for _, d := range unpacked {
		pins = append(pins, repro.Pin{Name: d.name, Version: d.version, SHA256: d.hashAmong(listed[d.name])})
	}
	return sortedPins(pins)
}

// hashAmong returns the hash of the one wheel that can be this distribution's, or none if that is in doubt.
func (d distribution) hashAmong(candidates []listedWheel) string {
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(w listedWheel) bool { return !d.hasTagsOf(w) })
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0].Hashes.SHA256
}

// hasTagsOf reports whether each of the distribution's tags is in the wheel's file name.
func (d distribution) hasTagsOf(w listedWheel) bool {
	inName := strings.FieldsFunc(path.Base(w.URL), func(r rune) bool { return r == '-' || r == '.' })
	for _, tag := range tagField.FindAllStringSubmatch(d.wheel, -1) {
		for part := range strings.SplitSeq(tag[1], "-") {
			if !slices.Contains(inName, part) {
				return false
			}
		}
	}
	return true
}
