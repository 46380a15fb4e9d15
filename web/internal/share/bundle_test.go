package share

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/web/internal/timeline"
)

func unpack(t *testing.T, s Subject) (folder string) {
	var archive bytes.Buffer
	if err := WriteBundle(&archive, s, timeline.Of(s.Record)); err != nil {
		t.Fatal(err)
	}
	parent := filepath.Join(t.TempDir(), "my downloads")
	os.Mkdir(parent, 0o755)
	tar := exec.Command("tar", "-xzf", "-", "-C", parent)
	tar.Stdin = &archive
	if output, err := tar.CombinedOutput(); err != nil {
		t.Fatalf("tar: %v: %s", err, output)
	}
	entries, _ := os.ReadDir(parent)
	if len(entries) != 1 {
		t.Fatalf("the bundle spills %v", entries)
	}
	return filepath.Join(parent, entries[0].Name())
}

// runScript has only the system's programs on its path, so not gpurepro.
func runScript(t *testing.T, folder string, cases ...string) (string, error) {
	scratch := t.TempDir()
	sh := exec.Command("/bin/sh", append([]string{filepath.Join(folder, "run.sh")}, cases...)...)
	sh.Env = []string{"PATH=/usr/bin:/bin", "TMPDIR=" + scratch}
	output, err := sh.CombinedOutput()
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("run.sh left %v behind", left)
	}
	return string(output), err
}

func TestRunScriptBuildsAndRunsEveryCaseWithoutGpurepro(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("cc is not on the PATH")
	}
	r := reprotest.Load(t, `
build = "cc main.c -o main"
params.count = { default = 1, min = 1, max = 9 }
symptom.output = "it's $(bad)"
[[case]]
name = "fresh copy"
repeat = 2
env = { work = "it's \"$x\"" }
run = 'test ! -e mark && test ! -e ~/mark && touch mark ~/mark && ./run.sh "$work"'
[[case]]
name = "esac"
run = "./main $count"
[[case]]
name = "unbuildable"
repeat = 2
build = "exit 124"
symptom.build_error = "x"
`, "main.c", "#include <stdlib.h>\nint main(int c, char **v) { if (atoi(v[1]) == 7) abort(); }",
		"run.sh", "#!/bin/sh\necho \"mine: $1\"")
	folder := unpack(t, subject(t, reprotest.Script{Repro: r, Values: repro.Values{"count": "7"}}))
	output, err := runScript(t, folder)
	for want, times := range map[string]int{"mine: it's \"$x\"\n": 2, "SIGABRT": 1, "--- exit status 124": 2,
		"/it's $(bad)/": 2, "$ ./main": 1, "not on a terminal": 1} {
		if err != nil || strings.Count(output, want) != times {
			t.Errorf("%v: %q is not %d times in:\n%s", err, want, times, output)
		}
	}
	output, err = runScript(t, folder, "nope")
	if err == nil || !strings.Contains(output, "Choose from:\nfresh copy\n") {
		t.Errorf("an unknown case gave %v:\n%s", err, output)
	}
	if shellcheck, err := exec.LookPath("shellcheck"); err == nil {
		if output, err := exec.Command(shellcheck, filepath.Join(folder, "run.sh")).CombinedOutput(); err != nil {
			t.Errorf("shellcheck: %s", output)
		}
	}
}

func TestRunScriptEndsAHangButNotASlowBuild(t *testing.T) {
	r := reprotest.Load(t,
		"timeout = '1s'\nbuild = 'sleep 2'\nrun = \"trap '' TERM; sleep 100 & sleep 100; echo survived >&2\"")
	output, err := runScript(t, unpack(t, subject(t, reprotest.Script{Repro: r})))
	if err != nil || !strings.HasSuffix(output, "survived >&2\n--- still running after 1 s, and so ended\n") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestAnUnpackedBundleIsTheSameRepro(t *testing.T) {
	r := reprotest.Load(t, "run = 'true'", "run.sh", "mine", "README.md", "mine",
		"evidence/log.txt", "mine", "repro/repro.toml", "mine",
		".hidden/rc", "x", "данные.bin", "\x00\xff\r\n", strings.Repeat("long", 60), "")
	folder := unpack(t, subject(t, reprotest.Script{Repro: r}))
	if output, err := runScript(t, folder); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	files, err := repro.DefaultLimits().ReadFolder(os.DirFS(folder))
	if err != nil {
		t.Fatal(err)
	}
	if again, err := repro.Load(files); err != nil || again.Hash != r.Hash {
		t.Errorf("%v: read back %v", err, files.Names())
	}
}

func TestABundleHoldsTheEvidence(t *testing.T) {
	s := split(t)
	step := s.Record.Steps[1]
	step.Spans = []repro.Span{{Kind: repro.SpanKernel, Name: "gemm", End: 5}}
	step.Snapshots = []repro.Snapshot{{Name: "nvblas"}}
	folder := unpack(t, s)
	for name, want := range map[string]string{
		"README.md": "gpurepro run . --set iterations=1 --set size=1024", "evidence/log.txt": "failed with error=14",
		"evidence/result.json": `"verdict": "reproduced"`, "evidence/trace.json": "gemm",
		"evidence/proc.json": "nvblas",
	} {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil || !bytes.Contains(content, []byte(want)) ||
			filepath.Ext(name) == ".json" && !json.Valid(content) {
			t.Errorf("%s: %v: no %q in %.300s", name, err, want, content)
		}
	}
	if _, err := os.Stat(filepath.Join(unpack(t, waiting(t)), "repro", "repro.toml")); err != nil {
		t.Errorf("a run that has not begun: %v", err)
	}
}
