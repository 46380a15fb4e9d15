package runner

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"

	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/dirstream"
)

// packPrebuilt makes the folder that stands in for every build. It returns nil for a job that builds for itself.
func (r *Runner) packPrebuilt(job Job) (*cache.Entry, error) {
	if job.Prebuilt == "" {
		return nil, nil
	}
	var packed *cache.Entry
	err := checkPrebuilt(job)
	if err == nil {
		packed, err = r.cache.Put("", func(to io.Writer) error { return writePrebuilt(to, job) })
	}
	if err != nil {
		return nil, &repro.Problem{Key: "--prebuilt " + job.Prebuilt, Message: err.Error()}
	}
	return packed, nil
}

func checkPrebuilt(job Job) error {
	if info, err := os.Stat(job.Prebuilt); err != nil || !info.IsDir() {
		return errors.New("there is no such folder")
	}
	for _, c := range job.Repro.Cases {
		if c.JudgesBuild() {
			return fmt.Errorf("case %q is about its build, which therefore cannot be skipped", c.Name)
		}
		for _, other := range job.Repro.Cases {
			if other.Build != c.Build && other.Run == c.Run && maps.Equal(other.Env, c.Env) {
				return fmt.Errorf("cases %q and %q differ only in their builds, so they would run the same program; "+
					"have each build and run its own", c.Name, other.Name)
			}
		}
	}
	return nil
}

// writePrebuilt writes a dirstream of the job's prebuilt folder, and of the sources that are not in it.
func writePrebuilt(to io.Writer, job Job) error {
	w := dirstream.NewWriter(to)
	if err := w.AddTree(os.DirFS(job.Prebuilt)); err != nil {
		return err
	}
	for name, content := range job.Repro.Sources() {
		if _, err := os.Lstat(filepath.Join(job.Prebuilt, name)); err == nil {
			continue
		}
		if err := w.Add(dirstream.Entry{Name: name, Size: int64(len(content))}, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return w.Close()
}
