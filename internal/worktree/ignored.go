// Package worktree knows what lies in and around a repro's folder on its author's machine: the files that git
// ignores, and the repository that is being bisected.
package worktree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"gpurepro/internal/tidy"
)

// A Folder is a file system that notices, while it is walked, what nobody means to publish: what a .gitignore
// names, what a CMake build left, and Python's virtual environments.
type Folder struct {
	fs.FS
	// Keep lists such files all the same.
	Keep bool
	// Ignored has the outermost of them. A folder's name ends in a slash.
	Ignored []string

	rules  *gitignore.Matcher
	prefix string // the folder's path in its repository, which the rules refer to
}

// Open reads the rules of the folders above too, as far up as the repository goes.
func Open(folder string) *Folder {
	f := &Folder{FS: os.DirFS(folder), rules: gitignore.New("")}
	root, inside := findRoot(folder)
	above := "."
	for part := range strings.SplitSeq(inside, "/") {
		if inside == "." {
			break
		}
		f.addRules(os.DirFS(filepath.Join(root, above)), ".", above)
		above = path.Join(above, part)
	}
	f.prefix = inside
	// A repro is often written in a scratch folder that git ignores as a whole.
	if inside != "." && f.rules.MatchPath(inside, true) {
		f.rules = gitignore.New("")
	}
	return f
}

// findRoot returns the repository that holds a folder, and the folder's path in it. With none, that path is ".".
func findRoot(folder string) (root, inside string) {
	folder, _ = realPath(folder) // A missing folder fails when it is read.
	for root := folder; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			inside, _ = filepath.Rel(root, folder)
			return root, inside
		}
	}
	return folder, "."
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (f *Folder) addRules(files fs.FS, folder, inRepository string) {
	if rules, err := fs.ReadFile(files, path.Join(folder, ".gitignore")); err == nil {
		f.rules.AddPatterns(tidy.Text(rules), strings.TrimPrefix(path.Clean("/"+inRepository), "/"))
	}
}

// ReadDir lists a folder, whose parents must have been listed before.
func (f *Folder) ReadDir(folder string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, folder)
	if slices.ContainsFunc(f.Ignored, func(outer string) bool { return strings.HasPrefix(folder+"/", outer) }) {
		return entries, err
	}
	f.addRules(f.FS, folder, path.Join(f.prefix, folder))
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		name := path.Join(folder, entry.Name())
		// No repro has hidden names or Python's caches, so those are not worth a word.
		if entry.Name()[0] == '.' || entry.Name() == "__pycache__" || !f.ignores(name, entry.IsDir()) {
			return false
		}
		if entry.IsDir() {
			name += "/"
		}
		f.Ignored = append(f.Ignored, name)
		return !f.Keep
	}), err
}

// cmakeLeavings are what CMake writes when it builds among the sources.
var cmakeLeavings = []string{
	"CMakeCache.txt", "CMakeFiles", "cmake_install.cmake", "Makefile", "build.ninja", "compile_commands.json",
}

func (f *Folder) ignores(name string, isFolder bool) bool {
	has := func(parts ...string) bool {
		_, err := fs.Stat(f.FS, path.Join(parts...))
		return err == nil
	}
	return f.rules.MatchPath(path.Join(f.prefix, name), isFolder) ||
		isFolder && (has(name, "CMakeCache.txt") && !has(name, "CMakeLists.txt") || has(name, "pyvenv.cfg")) ||
		slices.Contains(cmakeLeavings, path.Base(name)) && has(path.Dir(name), "CMakeFiles") ||
		path.Base(name) == "CMakeCache.txt"
}
