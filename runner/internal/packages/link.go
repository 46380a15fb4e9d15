package packages

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"gpurepro/internal/pkgspec"
	"gpurepro/runner/internal/sandbox"
)

var (
	//go:embed scripts/link.sh
	linkScript string
	//go:embed scripts/python.sh
	pythonScript string
)

// rarelyImported matches the modules that are not worth compiling ahead. They still work, a little more slowly.
const rarelyImported = `/(tests|idlelib|lib2to3|turtledemo|tkinter|pydoc_data|site-packages/pip|python[\d.]+/test)/`

// inputs holds micromamba and its list of packages, and nothing that names a mirror.
func (j *job) inputs() sandbox.Mount {
	return sandbox.Mount{From: filepath.Join(j.scratch, "inputs"), To: "/install"}
}

// link installs the downloaded conda packages at the prefix.
func (j *job) link(ctx context.Context, prefix sandbox.Mount, solution []condaPackage) error {
	j.log.say("Linking %s", count(len(solution)))
	downloads := sandbox.Mount{From: filepath.Join(j.config.Folder, downloadsKind), To: "/" + downloadsKind}
	inputs := j.inputs().From
	err := errors.Join(
		os.MkdirAll(filepath.Join(inputs, "packages"), 0o755),
		writeLines(filepath.Join(inputs, "explicit.txt"), explicitList(solution, condaPackage.neutralURL)),
		copyProgram(j.micromamba, filepath.Join(inputs, "micromamba")),
		os.MkdirAll(downloads.From, 0o755), os.Chmod(downloads.From, 0o755),
		os.Mkdir(prefix.From, 0o755), j.box.MakeWritable(prefix.From),
	)
	for _, p := range solution {
		unpacked := filepath.Join(j.box.Where(downloads), filepath.Base(p.entryName()), unpackedFolder)
		err = cmp.Or(err, os.Symlink(unpacked, filepath.Join(inputs, "packages", p.stem())))
	}
	if err := cmp.Or(err, makeReadable(inputs)); err != nil {
		return err
	}
	prefix.Writable = true
	_, err = j.runScript(ctx, linkScript, nil, prefix, downloads)
	return err
}

// finishPython adds the wheels, and compiles every module.
func (j *job) finishPython(ctx context.Context, prefix sandbox.Mount, solution []condaPackage, w wheels) error {
	python, ok := pythonOf(solution)
	if !ok {
		return nil
	}
	j.log.say("Compiling Python modules")
	for _, p := range solution {
		restoreModuleTimes(j.unpacked(p), prefix.From)
	}
	var mounts []sandbox.Mount
	unpacked := ""
	if w.folder != "" {
		mounts = []sandbox.Mount{{From: w.folder, To: "/wheels"}}
		unpacked = j.box.Where(mounts[0])
	}
	env := []string{
		"WHEELS=" + unpacked, "REPLACED=" + strings.Join(w.replaced, " "),
		"PYTHON_MINOR=" + pkgspec.Minor(python.Version), "RARELY_IMPORTED=" + rarelyImported,
	}
	prefix.Writable = true
	_, err := j.runScript(ctx, pythonScript, env, prefix, mounts...)
	return err
}

// restoreModuleTimes makes the compiled modules that a package ships valid again: each records the time of its
// source, which copying changed. Whatever this misses is only compiled anew.
func restoreModuleTimes(unpacked, prefix string) {
	root, err := os.OpenRoot(prefix)
	if err != nil {
		return
	}
	defer root.Close()
	fs.WalkDir(os.DirFS(unpacked), "lib", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".py") {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			root.Chtimes(name, time.Time{}, info.ModTime())
		}
		return nil
	})
}

func copyProgram(from, to string) error {
	// A child that began meanwhile would hold the copy open for a moment, and it could not be run until then.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
