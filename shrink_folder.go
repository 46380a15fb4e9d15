package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"gpurepro/internal/manifestedit"
	"gpurepro/repro"
)

// A shrinkFolder holds the best candidate so far, so that it outlasts even a command that is killed.
type shrinkFolder struct {
	path    string
	lock    *os.File
	made    bool // it was not there before
	written repro.Files
}

// newShrinkFolder refuses a folder that has files, that another shrink writes to, or that is inside the original.
func newShrinkFolder(path, target string) (*shrinkFolder, error) {
	refuse := func(why string) error { return &repro.Problem{Key: "--out " + path, Message: why} }
	if filepath.Base(target) == repro.ManifestName {
		target = filepath.Dir(target)
	}
	inside, _ := filepath.Rel(realPath(target), realPath(path))
	if _, err := os.Stat(target); err == nil && filepath.IsLocal(inside) {
		return nil, refuse("it is inside the original, and would become a part of that; name a folder beside it")
	}
	_, missing := os.Stat(path)
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, refuse(err.Error())
	}
	lock, err := os.Open(path)
	if err != nil {
		return nil, refuse(err.Error())
	}
	names, _ := lock.Readdirnames(1)
	switch {
	case len(names) > 0 || errors.Is(unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK):
		err = refuse("the folder is in use; name a new or empty one")
	case unix.Access(path, unix.W_OK) != nil:
		err = refuse("you may not write to the folder")
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return &shrinkFolder{path: path, lock: lock, made: missing != nil}, nil
}

// realPath follows the links in as much of a path as exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

func (f *shrinkFolder) close() {
	f.lock.Close()
	if f.made && f.written == nil {
		os.Remove(f.path)
	}
}

// write makes the candidate's values the manifest's defaults, so that the folder needs no --set.
func (f *shrinkFolder) write(record *repro.Record) (err error) {
	files, values, _ := record.Smallest()
	manifest := manifestedit.New(files[repro.ManifestName])
	for _, p := range record.Repro.Params {
		if values[p.Name] != p.Default {
			manifest.SetDefault(p, values[p.Name])
		}
	}
	files[repro.ManifestName], err = manifest.Text()
	if err != nil {
		return err
	}
	for name, content := range files {
		if old, there := f.written[name]; !there || !bytes.Equal(old, content) {
			err = errors.Join(err, f.writeFile(name, content))
		}
	}
	for name := range f.written {
		if _, stays := files[name]; !stays {
			f.remove(name)
		}
	}
	f.written = files
	return err
}

func (f *shrinkFolder) writeFile(name string, content []byte) error {
	path := filepath.Join(f.path, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if strings.HasPrefix(string(content), "#!") {
		mode = 0o777
	}
	return os.WriteFile(path, content, mode)
}

// remove also removes the folders that this leaves empty.
func (f *shrinkFolder) remove(name string) {
	for name != "." && os.Remove(filepath.Join(f.path, name)) == nil {
		name = filepath.Dir(name)
	}
}
