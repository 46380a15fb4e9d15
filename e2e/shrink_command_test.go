package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

const (
	sizedManifest = "run = 'sh main.sh'\nsymptom.output = '^too large'\n" +
		"params.size = { default = 64, min = 1, max = 64 }\n"
	sizedScript = "# A check of sizes.\n\necho starting\n\n# It should take any size.\n" +
		"[ $size -lt 10 ] || echo too large\n"
)

func TestShrinkWritesAFolderThatReproduces(t *testing.T) {
	original := folderOf(t, "repro.toml", sizedManifest, "main.sh", sizedScript, "notes.txt", "unused\n")
	out := filepath.Join(t.TempDir(), "smaller")
	got := gpurepro(t, "shrink", original, "--out", out, "--json")
	var result repro.Result
	orFail(t, json.Unmarshal([]byte(got.stdout), &result))
	if got.status != 0 || !result.Shrink.Confirmed || result.Shrink.Files != 1 ||
		!strings.Contains(got.stderr, "lines left") {
		t.Fatal(got)
	}
	smaller := check(repro.DefaultLimits().ReadFolder(os.DirFS(out)))
	if len(smaller) != 2 || string(smaller["main.sh"]) != strings.Replace(sizedScript, "echo starting\n\n", "", 1) ||
		!strings.Contains(string(smaller["repro.toml"]), "default = 16") {
		t.Errorf("it wrote %q", smaller)
	}
	if string(check(os.ReadFile(filepath.Join(original, "main.sh")))) != sizedScript {
		t.Error("the original has changed")
	}
	succeed(t, testbed.Binary(t), "run", out, "--expect", "reproduced")

	for folder, why := range map[string]string{out: "in use", filepath.Join(original, "new"): "inside the original"} {
		got := gpurepro(t, "shrink", original, "--out", folder)
		if got.status != exitBadInput || !strings.Contains(got.stderr, why) {
			t.Error(got)
		}
	}
}

func TestShrinkWritesNothingForABugThatDoesNotShow(t *testing.T) {
	original, out := folderOf(t, "repro.toml", sizedManifest, "main.sh", sizedScript), filepath.Join(t.TempDir(), "out")
	got := gpurepro(t, "shrink", original, "--out", out, "--set", "size=1")
	if _, err := os.Stat(out); err == nil || got.status != exitNothingLearned ||
		!strings.Contains(got.stdout, "Only a run that showed the bug") {
		t.Error(got)
	}
}

// slowSearch has much that goes at once, and then hundreds of lines that each take an attempt to prove necessary.
func slowSearch(t *testing.T) string {
	script := strings.Repeat("n=$((n + 1))\n", 500) + "sleep 0.2; [ $n != 500 ] || echo wrong\n"
	return folderOf(t, "repro.toml", "run = 'sh main.sh'\nsymptom.output = '^wrong'", "main.sh", script,
		"unused.sh", strings.Repeat("echo this is never run at all\n", 1000))
}

func TestAnInterruptedShrinkKeepsTheBestSoFar(t *testing.T) {
	original, out := slowSearch(t), filepath.Join(t.TempDir(), "out")
	cmd := command(t, testbed.Binary(t), "shrink", original, "--out", out)
	var stdout strings.Builder
	cmd.Stdout = &stdout
	orFail(t, cmd.Start())
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(out, "main.sh")); err == nil {
			break
		}
	}
	cmd.Process.Signal(syscall.SIGINT)
	cmd.Wait()
	if cmd.ProcessState.ExitCode() != exitFailure || !strings.Contains(stdout.String(), "has 501 of 1501 lines") ||
		!strings.Contains(stdout.String(), "No full run has confirmed it") {
		t.Errorf("it %s, saying:\n%s", cmd.ProcessState, &stdout)
	}
	succeed(t, testbed.Binary(t), "run", out, "--expect", "reproduced")
}

func TestShrinkEndsAtItsTimeLimit(t *testing.T) {
	got := gpurepro(t, "shrink", slowSearch(t), "--out", t.TempDir(), "--time", "3s")
	foundOne := strings.Contains(got.stdout, "A full run of it showed the same bug")
	if !strings.Contains(got.stdout, "reached its time limit of 3s") || foundOne != (got.status == 0) {
		t.Error(got)
	}
}
