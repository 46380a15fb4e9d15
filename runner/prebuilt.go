package runner

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"

	"gpurepro/repro"
	"gpurepro/runner/internal/dirstream"
)

// packPrebuilt makes the folder that stands in for every build: the one given, and the sources that it lacks.
func (x *run) packPrebuilt() (err error) {
	if x.Prebuilt == "" {
		return nil
	}
	refuse := func(format string, args ...any) error {
		return &repro.Problem{Key: "--prebuilt " + x.Prebuilt, Message: fmt.Sprintf(format, args...)}
	}
	if info, err := os.Stat(x.Prebuilt); err != nil || !info.IsDir() {
		return refuse("there is no such folder")
	}
	for _, c := range x.Repro.Cases {
		if c.JudgesBuild() {
			return refuse("case %q is about its build, which therefore cannot be skipped", c.Name)
		}
		for _, other := range x.Repro.Cases {
			if other.Build != c.Build && other.Run == c.Run && maps.Equal(other.Env, c.Env) {
				return refuse("cases %q and %q differ only in their builds, so they would run the same program; have each build and run its own", c.Name, other.Name)
			}
		}
	}
	x.prebuilt, err = x.cache.Put("", func(to io.Writer) error {
		w := dirstream.NewWriter(to)
		if err := w.AddTree(os.DirFS(x.Prebuilt)); err != nil {
			return err
		}
		for name, content := range x.Repro.Sources() {
			if _, err := os.Lstat(filepath.Join(x.Prebuilt, name)); err == nil {
				continue
			}
			if err := w.Add(dirstream.Entry{Name: name, Size: int64(len(content))}, bytes.NewReader(content)); err != nil {
				return err
			}
		}
		return w.Close()
	})
	if err != nil {
		return refuse("%v", err)
	}
	return nil
}
