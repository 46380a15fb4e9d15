package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/repro"
)

const printsItsArgument = "#include <stdio.h>\nint main(int n, char **words) {\n  printf(\"%d %s\\n\", N, words[n - 1]);\n}\n"

func wantPrinted(t *testing.T, got invocation, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got.String(), text) {
			t.Errorf("want %q, got %s", text, got)
		}
	}
}

func TestAPostIsBuiltAndRunAsItSays(t *testing.T) {
	post := "It prints too much.\n```\n" + printsItsArgument + "```\n```\n$ cc -DN=42 t.c -o t\n$ ./t given\n```\n"
	got := gpurepro(t, "run", "--verbose", folderOf(t, "thread.md", post)+"/thread.md")
	wantPrinted(t, got, "gives the files post.md and t.c", "42 given")
}

func TestAProjectThatWasBuiltInPlaceIsProposedWithoutItsBuild(t *testing.T) {
	if _, err := exec.LookPath("cmake"); err != nil {
		t.Skip("CMake is not installed")
	}
	dir := folderOf(t, "main.c", "#define N 42\n"+printsItsArgument, ".gitignore", "*.log", "old.log", "",
		"CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\nadd_executable(${PROJECT_NAME} main.c)")
	succeed(t, "cmake", "-S", dir, "-B", dir+"/build")
	out := filepath.Join(t.TempDir(), "result.json")
	wantPrinted(t, gpurepro(t, "run", "--verbose", "--out", out, dir), "made by a build: build/ and old.log.", "42 ./build/demo")
	saved := check(repro.ReadSaved(strings.NewReader(string(check(os.ReadFile(out))))))
	if names := strings.Join(saved.Files.Names(), " "); names != "CMakeLists.txt main.c repro.toml" {
		t.Errorf("the repro has %s", names)
	}
}

func TestAManifestKeepsIgnoredFilesAndIsWarnedOfThem(t *testing.T) {
	dir := folderOf(t, "repro.toml", "run = 'cat input.log'\nsymptom.output = 'needed'",
		".gitignore", "*.log", "input.log", "needed", "requirements.txt", "numpy")
	wantPrinted(t, gpurepro(t, "run", dir),
		"Verdict: reproduced", "what git ignores or a build made: input.log", "requirements.txt is not installed")
}

func TestAProposalLinksTheNVBLASThatACommentNamesOnAGPU(t *testing.T) {
	if os.Getenv("GPUREPRO_TEST_GPU") == "" {
		t.Skip("this needs an NVIDIA GPU; run make test-gpu on a machine that has one")
	}
	got := gpurepro(t, "run", "--verbose", folderOf(t, "main.c", `// gcc main.c -lnvblas
#include <stdio.h>
void dgemm_(char *, char *, int *, int *, int *, double *, double *, int *, double *, int *, double *, double *, int *);
int main(void) {
  int n = 1;
  double a = 6, b = 7, c = 0, one = 1, zero = 0;
  dgemm_("N", "N", &n, &n, &n, &one, &a, &n, &b, &n, &zero, &c, &n);
  printf("product %g\n", c);
}`))
	if strings.Contains(got.stdout, "Verdict: unsupported") {
		t.Skip(got.stdout)
	}
	wantPrinted(t, got, "[NVBLAS]", "product 42")
}
