package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gpurepro/internal/propose"
	"gpurepro/internal/words"
	"gpurepro/internal/worktree"
	"gpurepro/repro"
)

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// readPath reads a folder, a single source file or a post. The path of a manifest stands for its folder.
func (t *target) readPath(name string, limits repro.Limits) (repro.Files, error) {
	refuse := func(message string) (repro.Files, error) { return nil, &repro.Problem{File: name, Message: message} }
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return t.readFolder(name, limits)
	case !info.Mode().IsRegular():
		return refuse("is neither a file nor a folder")
	case filepath.Base(name) == repro.ManifestName:
		return t.readFolder(filepath.Dir(name), limits)
	case filepath.Ext(name) == ".toml":
		return refuse("a manifest must be called " + repro.ManifestName + "; rename it")
	case filepath.Ext(name) == ".json":
		return refuse("is no code to run; to upload a saved result, use gpurepro submit")
	case strings.HasSuffix(name, ".tar.gz"):
		return refuse("unpack it, and name its folder")
	case repro.Size(info.Size()) > limits.Bytes:
		return refuse(fmt.Sprintf("is larger than %s, which is the limit for a repro", limits.Bytes))
	}
	content, err := os.ReadFile(name)
	if parts := propose.NewReader().SplitPost(filepath.Base(name), content); parts != nil {
		t.notes = append(t.notes, fmt.Sprintf("%s is a post, and gives the files %s.", name, words.List(parts.Names())))
		return parts, err
	}
	return repro.Files{filepath.Base(name): content}, err
}

// maxNamesBytes keeps a note about many files to a few lines.
const maxNamesBytes = 500

// readFolder leaves out ignored files only if there is no manifest, whose commands might rely on them.
func (t *target) readFolder(name string, limits repro.Limits) (repro.Files, error) {
	folder := worktree.Open(name)
	folder.Keep = isFile(filepath.Join(name, repro.ManifestName)) || isBundle(name)
	var tree fs.FS = folder
	if t.repository != nil && !isBundle(name) {
		t.visit = t.repository.Visit(name, folder)
		tree = t.visit
	}
	files, err := limits.ReadFolder(tree)
	if len(folder.Ignored) == 0 || isBundle(name) {
		return files, err
	}
	ignored := words.Clip(words.List(folder.Ignored), maxNamesBytes)
	note := "Left out, as ignored by git or made by a build: " + ignored + "."
	if folder.Keep {
		note = "Warning: the repro includes what git ignores or a build made: " + ignored +
			". A report would publish that, so remove what the repro does not need."
	}
	t.notes = append(t.notes, note)
	return files, err
}

func isBundle(folder string) bool {
	return isFile(filepath.Join(folder, "run.sh")) && isFile(filepath.Join(folder, "repro", repro.ManifestName))
}

// asProblem turns a failure to read or write a file into bad input, which the user can correct.
func asProblem(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return &repro.Problem{File: failure.Path, Message: failure.Err.Error()}
	}
	return err
}
