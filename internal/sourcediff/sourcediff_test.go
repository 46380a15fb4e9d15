package sourcediff

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/repro"
)

func files(namesAndTexts ...string) repro.Files {
	all := repro.Files{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		all[namesAndTexts[i]] = []byte(namesAndTexts[i+1])
	}
	return all
}

// checkApplies has the real program apply the patch, and compares the whole folder afterwards.
func checkApplies(t *testing.T, before, after repro.Files, command ...string) {
	t.Helper()
	dir, patch := t.TempDir(), Of(before, after).Patch()
	for name, content := range before {
		os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	apply := exec.Command(command[0], command[1:]...)
	apply.Dir, apply.Stdin = dir, strings.NewReader(patch)
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s\n%s", command, err, output, patch)
	}
	got := repro.Files{}
	fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	})
	if got.Digest() != after.Digest() {
		t.Fatalf("%s left %q, want %q\n%s", command, got, after, patch)
	}
}

func TestPatchApplies(t *testing.T) {
	for name, versions := range map[string][2]repro.Files{
		"changed":         {files("a.c", "1\n2\n3\n"), files("a.c", "1\ntwo\n3\n")},
		"added":           {files("a.c", "1\n"), files("a.c", "1\n", "new/b.c", "2\n", "go", "#!/bin/sh\n")},
		"deleted":         {files("a.c", "1\n", "old/b.c", "2\n"), files("a.c", "1\n")},
		"empty files":     {files("a", "", "c", "1\n", "d", ""), files("b", "", "c", "", "d", "1\n")},
		"CRLF":            {files("a.txt", "1\r\n2\r\n3\r\n"), files("a.txt", "1\r\ntwo\r\n3\r\n", "b", "1\r\n")},
		"only line ends":  {files("a.txt", "1\r\n2\r\n"), files("a.txt", "1\n2\n")},
		"no last newline": {files("a", "1\n2", "b", "1\n", "c", "1\n2"), files("a", "1\n2\n", "b", "1", "c", "0\n2")},
		"odd names": {
			files("my dir/a b.c", "1\n", `"é".c`, "1\n", "gone now", "1\n", "-x", "1\n"),
			files("my dir/a b.c", "2\n", `"é".c`, "2\n", "new one ", "", "-x", "2\n"),
		},
		"too long to compare": {files("a", strings.Repeat("1\n", maxLines)), files("a", "1\n2")},
		"lines like a patch":  {files("a", "-- a/x\n@@ -1 +1 @@\n"), files("a", "++ b/x\n\\ No newline\n")},
		"not text":            {files("a.bin", "\x00\xff\n\x01"), files("a.bin", "\x00\xfe\n\x01\x00")},
	} {
		t.Run(name, func(t *testing.T) {
			checkApplies(t, versions[0], versions[1], "patch", "-p1")
			checkApplies(t, versions[0], versions[1], "git", "apply")
		})
	}
}

func TestRandomEditsApply(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	before, after := repro.Files{}, repro.Files{}
	for i := range 100 {
		name := fmt.Sprint("file", i)
		for range random.IntN(600) {
			line := fmt.Sprintln(random.IntN(3 + i*i))
			if random.IntN(2+i%20) > 0 {
				before[name] = append(before[name], line...)
			}
			if random.IntN(2+i%20) > 0 {
				after[name] = append(after[name], line...)
			}
		}
	}
	checkApplies(t, before, after, "patch", "-p1", "--fuzz=0")
}

func TestManyDeletionsAddNothing(t *testing.T) {
	var whole, cut string
	for i := range 400 {
		function := fmt.Sprintf("void f%d() {\n  step();\n}\n\n", i)
		whole += function
		if i%70 == 9 {
			cut += strings.Replace(function, "  step();\n", "", 1)
		}
	}
	added, removed := Of(files("a.c", whole), files("a.c", cut)).Count()
	if want := 400*4 - 6*3; added != 0 || removed != want {
		t.Errorf("%d lines are added and %d removed, want 0 and %d", added, removed, want)
	}
}
