package compilers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestFlagsReachEachCompilerOnceHoweverItIsNamed(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"cc", "other-cc"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\necho \"$@\""), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	shell := exec.Command("sh", "-c", WithFlags("-g -Wall", "cc -s a.c; $CC b.c; cc -E c.c"))
	shell.Env = []string{"PATH=" + folder + ":/usr/bin:/bin", "TMPDIR=" + folder, "CC=other-cc"}
	output, err := shell.CombinedOutput()
	if want := "a.c -g -Wall\nb.c -g -Wall\n-E c.c\n"; err != nil || string(output) != want {
		t.Errorf("got %q and %v, want %q", output, err, want)
	}
}
