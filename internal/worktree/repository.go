package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Repository is the git work tree that holds the current folder.
type Repository struct {
	Bisecting bool
	// roots has its real path, and then the one by which the user's shell reached it, if that differs.
	roots []string
}

// FindRepository returns nil outside a repository, and where there is no git.
func FindRepository(ctx context.Context) *Repository {
	root, inside := findRoot(".")
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return nil
	}
	r := &Repository{roots: []string{root}}
	marker, err := r.git(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil
	}
	_, err = os.Stat(filepath.Join(strings.TrimSuffix(marker, "\n"), "BISECT_START"))
	r.Bisecting = err == nil
	current, _ := os.Getwd()
	typed := strings.TrimSuffix(current, "/"+inside)
	if target, _ := realPath(typed); target == root && typed != root {
		r.roots = append(r.roots, typed)
	}
	return r
}

// git turns off the one setting with which these commands would start a program that the repository names.
func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	options := []string{"-C", r.roots[0], "-c", "core.fsmonitor=false"}
	output, err := exec.CommandContext(ctx, "git", append(options, args...)...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s failed: %s", args[0], strings.TrimSpace(string(failure.Stderr)))
	}
	return string(output), err
}

// tracked lists the files of the commit. The others may be the owner's secrets, or another commit's build.
func (r *Repository) tracked(ctx context.Context) ([]string, error) {
	listing, err := r.git(ctx, "ls-files", "-z", "--cached", "--recurse-submodules")
	return slices.Compact(strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })), err
}

// within returns a real path as seen from the root, if it lies in the repository.
func (r *Repository) within(name string) (string, bool) {
	relative, err := filepath.Rel(r.roots[0], name)
	return relative, err == nil && filepath.IsLocal(relative)
}
