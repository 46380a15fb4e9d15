package testbed

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Release is a line of testdata/releases.txt.
type Release struct {
	Name   string // of its folder in testdata/releases
	Commit string
}

// EachRelease runs the test once for every release.
func EachRelease(t *testing.T, test func(t *testing.T, release Release)) {
	t.Helper()
	var releases []Release
	for line := range strings.Lines(string(must(os.ReadFile(Path(t, "testdata/releases.txt")))(t))) {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		if len(words) != 2 {
			t.Fatalf("testdata/releases.txt has %q in place of a name and a commit", line)
		}
		releases = append(releases, Release{Name: words[0], Commit: words[1]})
	}
	if len(releases) == 0 {
		t.Fatal("there is no release to test against")
	}
	for _, release := range releases {
		t.Run(release.Name, func(t *testing.T) { test(t, release) })
	}
}

// Binary builds the release from the repository's history, and skips the test where that is missing.
// A commit never changes, so the program is kept in .tools for later tests.
func (r Release) Binary(t testing.TB) string {
	t.Helper()
	path := Path(t, filepath.Join(".tools", "releases", r.Commit, "gpurepro"))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	Need(t, "git", "go")

	// The rename keeps a test in another process from starting half a program.
	unfinished := fmt.Sprint(path, ".", os.Getpid())
	if err := build(r.checkOut(t), unfinished); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(unfinished, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func (r Release) checkOut(t testing.TB) (folder string) {
	t.Helper()
	var complaint strings.Builder
	git := exec.Command("git", "-C", Path(t, "."), "archive", "--format=zip", r.Commit)
	git.Stderr = &complaint
	archive, err := git.Output()
	if err != nil {
		t.Skipf("this copy's history lacks commit %s: %s", r.Commit, &complaint)
	}
	folder = t.TempDir()
	if err := os.CopyFS(folder, must(zip.NewReader(bytes.NewReader(archive), int64(len(archive))))(t)); err != nil {
		t.Fatal(err)
	}
	return folder
}
