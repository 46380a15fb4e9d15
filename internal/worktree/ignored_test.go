package worktree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/worktree"
	"gpurepro/repro"
)

// folderOf takes lines of "NAME" or "NAME=CONTENT".
func folderOf(t *testing.T, files ...string) string {
	root := t.TempDir()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o755)
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestWhatGitIgnoresOrABuildLeftIsNamed(t *testing.T) {
	for _, c := range []struct {
		files         []string
		kept, ignored string
	}{
		{
			files: []string{
				"bug/.gitignore=\ufeff*.log\r\n!keep.log\r\n/out/\r\n", "bug/a.c", "bug/a.log", "bug/keep.log", "bug/out/x.log",
				"bug/src/out/b.c", "bug/src/.gitignore=gen.c", "bug/src/gen.c", "bug/gen.c", "bug/.x.log",
			},
			kept: "[a.c gen.c keep.log src/out/b.c]", ignored: "[a.log out/ src/gen.c]",
		},
		{files: []string{".git/HEAD", ".gitignore=*.o\n/bug/x", "bug/a.c", "bug/a.o", "bug/x"}, kept: "[a.c]", ignored: "[a.o x]"},
		{files: []string{".gitignore=*.o", "bug/a.o"}, kept: "[a.o]", ignored: "[]"},
		{files: []string{".git/HEAD", ".gitignore=bug/", "bug/a.c"}, kept: "[a.c]", ignored: "[]"},
		{
			files: []string{"bug/Makefile", "bug/b2/CMakeCache.txt", "bug/b2/main", "bug/env/pyvenv.cfg"},
			kept:  "[Makefile]", ignored: "[b2/ env/]",
		},
		{
			files: []string{"bug/CMakeLists.txt", "bug/CMakeCache.txt", "bug/CMakeFiles/x", "bug/Makefile"},
			kept:  "[CMakeLists.txt]", ignored: "[CMakeCache.txt CMakeFiles/ Makefile]",
		},
	} {
		root := folderOf(t, c.files...)
		for _, keep := range []bool{false, true} {
			folder := worktree.Open(root + "/bug")
			folder.Keep = keep
			files, err := repro.DefaultLimits().ReadFolder(folder)
			all, _ := repro.DefaultLimits().ReadFolder(os.DirFS(root + "/bug"))
			want := map[bool]string{false: c.kept, true: fmt.Sprint(all.Names())}[keep]
			if err != nil || fmt.Sprint(files.Names()) != want || fmt.Sprint(folder.Ignored) != c.ignored {
				t.Errorf("%q gave %v, and ignored %v: %v", c.files, files.Names(), folder.Ignored, err)
			}
		}
	}
}
