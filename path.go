package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gpurepro/repro"
)

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// readPath reads a folder or a single source file. The path of a manifest stands for its folder.
func readPath(name string, limits repro.Limits) (repro.Files, error) {
	refuse := func(message string) (repro.Files, error) { return nil, &repro.Problem{File: name, Message: message} }
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return limits.ReadFolder(os.DirFS(name))
	case !info.Mode().IsRegular():
		return refuse("is neither a file nor a folder")
	case filepath.Base(name) == repro.ManifestName:
		return readPath(filepath.Dir(name), limits)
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
	return repro.Files{filepath.Base(name): content}, err
}

// asProblem turns a failure to read or write a file into bad input, which the user can correct.
func asProblem(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return &repro.Problem{File: failure.Path, Message: failure.Err.Error()}
	}
	return err
}
