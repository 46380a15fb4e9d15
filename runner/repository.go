package runner

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"gpurepro/internal/worktree"
	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/sandbox"
)

// A RepositoryCopy says which files of a repository a job gets, and where its repro stands among them.
type RepositoryCopy = worktree.Copy

// packRepository makes the folder that holds a repro amid the files of its job's repository. It returns nil for a
// job that has none.
func (r *Runner) packRepository(job Job) (*cache.Entry, error) {
	if job.Repository == nil {
		return nil, nil
	}
	if job.SandboxOnly || job.Prebuilt != "" {
		return nil, &repro.Problem{Message: "a repository is shown only to your own code, and not with --prebuilt"}
	}
	packed, err := r.cache.Put("", func(to io.Writer) error { return writeCopy(to, job.Repro, job.Repository) })
	if err != nil {
		return nil, fmt.Errorf("the repository could not be copied: %w", err)
	}
	return packed, nil
}

func writeCopy(to io.Writer, of *repro.Repro, layout *RepositoryCopy) error {
	root, err := os.OpenRoot(layout.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	w := dirstream.NewWriter(to)
	err = w.Add(dirstream.Entry{Name: layout.Repro, Mode: fs.ModeDir}, nil)
	written := map[string]bool{path.Join(layout.Repro, repro.ManifestName): true} // No command sees the manifest.
	// The repro's own files come last, so that make takes none of them for older than the repository's.
	for name := range of.Files {
		written[path.Join(layout.Repro, name)] = true
	}
	for name, target := range layout.Links {
		written[name] = true
		err = errors.Join(err, w.Add(dirstream.Entry{Name: name, Mode: fs.ModeSymlink, Link: target}, nil))
	}
	for _, name := range layout.Tracked {
		if at := path.Join(layout.Repository, name); err == nil && !written[at] {
			err = addTracked(w, root, name, at)
		}
	}
	if err != nil {
		return err
	}
	err = dirstream.Read(bufio.NewReader(dirstream.Of(of.Sources())), func(e dirstream.Entry, content io.Reader) error {
		e.Name = path.Join(layout.Repro, e.Name)
		return w.Add(e, content)
	})
	return errors.Join(err, w.Close())
}

// addTracked gives a file no time, so that the copy is as new as a fresh checkout.
func addTracked(w dirstream.Writer, root *os.Root, name, at string) error {
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist): // It was deleted, or a sparse checkout leaves it out.
		return nil
	case err != nil:
		return err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := root.Readlink(name)
		return errors.Join(err, w.Add(dirstream.Entry{Name: at, Mode: fs.ModeSymlink, Link: target}, nil))
	case !info.Mode().IsRegular():
		return nil
	}
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return w.Add(dirstream.Entry{Name: at, Size: info.Size()}, file)
}

// enterRepository starts a command in the repro's folder of the copy. In a sandbox, the absolute paths by which the
// repro names its repository lead to the copy too.
func (r *run) enterRepository(command *sandbox.Command) {
	layout := r.job.Repository
	if layout == nil {
		return
	}
	command.Dir = path.Join(command.Dir, layout.Repro)
	var links bytes.Buffer
	w := dirstream.NewWriter(&links)
	for _, alias := range r.aliases() {
		target := path.Join(workDir, layout.Repository)
		w.Add(dirstream.Entry{Name: alias[1:], Mode: fs.ModeSymlink, Link: target}, nil) // Memory takes any write.
		command.Folders["/"] = &links
	}
	w.Close()
}

// aliases leaves out those at which commands find the repository itself, or another folder of the sandbox.
func (r *run) aliases() []string {
	if r.job.Repository == nil {
		return nil
	}
	taken := slices.Concat(r.runner.options.Expose, ownFolders)
	return slices.DeleteFunc(slices.Clone(r.job.Repository.Aliases), func(alias string) bool {
		holds := func(folder string) bool { return sandbox.Within(folder, alias) }
		return r.runner.box.Shows(alias) || slices.ContainsFunc(taken, holds)
	})
}

// inCopy reports whether an absolute path leads to tracked files. A folder of the owner's own build is still hidden.
func (r *run) inCopy(absolute string) bool {
	return slices.ContainsFunc(r.aliases(), func(alias string) bool {
		return sandbox.Within(absolute, alias) && slices.ContainsFunc(r.job.Repository.Tracked, func(name string) bool {
			return sandbox.Within(path.Join(alias, name), absolute)
		})
	})
}
