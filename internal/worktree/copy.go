package worktree

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"gpurepro/repro"
)

// A Copy says how to lay out a repro together with a repository's files, so that the paths between them work.
// Commands get a copy, and not the repository itself, because a build writes to it.
type Copy struct {
	Root    string   // of the repository, on this machine
	Tracked []string // its files
	// Aliases are the absolute paths by which the repro names the repository.
	Aliases []string

	// The rest are paths in the copy.
	Repository string
	Repro      string
	Links      map[string]string // the links in the repro's folder, with their relative targets
}

// A Visit is a repro's folder, read beside a repository that it may refer to.
type Visit struct {
	*Folder
	repository *Repository
	folder     string // its real path
	layout     Copy
}

// Visit wraps the folder of a repro. Reading it then passes over links into the repository, which a Copy keeps.
func (r *Repository) Visit(name string, folder *Folder) *Visit {
	v := &Visit{Folder: folder, repository: r}
	v.folder, _ = realPath(name) // A missing folder fails when it is read.
	v.layout = Copy{Root: r.roots[0], Repository: ".", Links: map[string]string{}}
	inside, isInside := r.within(v.folder)
	switch {
	case isInside:
		v.layout.Repro = inside
	case filepath.Dir(v.folder) == filepath.Dir(r.roots[0]):
		v.layout.Repository, v.layout.Repro = filepath.Base(r.roots[0]), filepath.Base(v.folder)
	default: // The way between the two would give away the owner's folders.
		v.layout.Repository, v.layout.Repro = "repository", "repro"
	}
	return v
}

// ReadDir lists a folder of the repro.
func (v *Visit) ReadDir(folder string) ([]fs.DirEntry, error) {
	entries, err := v.Folder.ReadDir(folder)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Type() == fs.ModeSymlink && entry.Name()[0] != '.' && v.addLink(path.Join(folder, entry.Name()))
	}), err
}

// addLink reports whether a link leads into the repository. Its target need not exist in every commit.
func (v *Visit) addLink(name string) bool {
	link := filepath.Join(v.folder, name)
	target, err := realPath(link)
	if err != nil {
		target, _ = os.Readlink(link)
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
	}
	inRepository, found := v.repository.within(target)
	if found {
		at := path.Join(v.layout.Repro, name)
		v.layout.Links[at], _ = filepath.Rel(path.Dir(at), path.Join(v.layout.Repository, inRepository))
	}
	return found
}

// RefersToRepository reports whether the files that were read, or a link beside them, may lead there.
func (v *Visit) RefersToRepository(files repro.Files) bool {
	if len(v.layout.Links) > 0 || len(v.aliasesIn(files)) > 0 {
		return true
	}
	if v.layout.Repository != "." {
		return mentions(files, regexp.MustCompile(`\.\./`+regexp.QuoteMeta(v.layout.Repository)+`\b`).Match)
	}
	// Python, Make and scripts also climb by taking a path's parent.
	const parent = `\.parents?\b|\bdirname\b|\bpardir\b|\$\(dir `
	return v.layout.Repro != "." && (Climbs(files) || mentions(files, regexp.MustCompile(parent).Match))
}

// Climbs reports whether some file has a path with two dots, which may lead out of the repro's folder.
func Climbs(files repro.Files) bool {
	return mentions(files, regexp.MustCompile(`(?m)(^|[\s"'=:(/]|-[ILC])\.\.($|[\s"'/);:])`).Match)
}

func (v *Visit) aliasesIn(files repro.Files) []string {
	return slices.DeleteFunc(slices.Clone(v.repository.roots), func(root string) bool {
		return !mentions(files, func(text []byte) bool { return bytes.Contains(text, []byte(root)) })
	})
}

func mentions(files repro.Files, test func(text []byte) bool) bool {
	for _, content := range files {
		if bytes.IndexByte(content, 0) < 0 && test(content) {
			return true
		}
	}
	return false
}

// Copy lays out the files that were read with those that git tracks now.
func (v *Visit) Copy(ctx context.Context, files repro.Files) (*Copy, error) {
	layout := v.layout
	tracked, err := v.repository.tracked(ctx)
	layout.Tracked, layout.Aliases = tracked, v.aliasesIn(files)
	return &layout, err
}
