package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

const catsData = "run = 'cat \"the data.txt\"'\nrepeat = 5\nsymptom.output = 'boom'\n"

func TestSubmitTestsAForkAndItsPatchApplies(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	server.StartAgent("box", "--accept", "approved")
	original := server.Submit(catsData, "the data.txt", "one\r\nboom\r\nend", "old.txt", "x\n")
	server.Await(original.Runs[0].ID)
	version := func(manifest, data string) string {
		return folderOf(t, repro.ManifestName, manifest, "the data.txt", data, "new file.txt", "y")
	}
	submit := func(status int, says string, args ...string) string {
		t.Helper()
		got := gpurepro(t, append([]string{"submit", "--server", server.URL, "--token", server.Token}, args...)...)
		if got.status != status || !strings.Contains(got.stdout+got.stderr, says) {
			t.Fatalf("%v: want %d and %q, got %s", args, status, says, got)
		}
		return got.stdout
	}
	fixed, saved := version(catsData, "one\r\nfine\r\nend"), filepath.Join(t.TempDir(), "result.json")
	submit(1, "This change does not fix it.", version(catsData, "boom"), "--fork", original.URL, "--expect-fix")
	submit(1, "This is a variant.", version("timeout = '9s'\n"+catsData, ""), "--fork", original.URL, "--expect-fix")
	submit(0, `"outcome": "fix"`, fixed, "--fork", original.URL, "--wait", "--json")
	submit(0, `"parent": "`+original.ID, original.URL, "--json")
	submit(exitBadInput, "must be on the same server", fixed, "--fork", server.URL+"/r/nosuchreport")
	submit(exitBadInput, "is not a permalink", fixed, "--fork", original.ID)
	submit(exitBadInput, "name the original", fixed, "--expect-fix")
	gpurepro(t, "run", original.URL, "--out", saved)
	submit(0, `"parent": "`+original.ID, saved, "--json")
	other := testbed.StartServer(t, "--local-agent=false")
	submit(0, "will not link to it", saved, "--server", other.URL)
	gpurepro(t, "run", fixed, "--out", saved)
	submit(exitNothingLearned, "could not be tested", saved, "--fork", original.URL, "--expect-fix")

	output := submit(0, "This change fixes it.", fixed, "--fork", original.URL+"/runs/x#log", "--expect-fix")
	patch := exec.Command("patch", "-p1")
	patch.Dir = folderOf(t, "the data.txt", "one\r\nboom\r\nend", "old.txt", "x\n")
	patch.Stdin = strings.NewReader(server.Get(regexp.MustCompile(`/r/\w+/fix.patch`).FindString(output)).Body)
	if said, err := patch.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	for name, want := range map[string]string{"the data.txt": "one\r\nfine\r\nend", "new file.txt": "y", "old.txt": ""} {
		if got, _ := os.ReadFile(filepath.Join(patch.Dir, name)); string(got) != want {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}
