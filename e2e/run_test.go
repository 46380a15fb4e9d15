package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/runner/client"
)

func TestRunExitsAsTheContractSays(t *testing.T) {
	dir := folderOf(t, "repro.toml", statusManifest)
	unsupported := folderOf(t, "repro.toml", "run = 'true'\nneeds = ['cmd:no-such-tool']")
	for _, c := range []struct {
		target, flags string
		status        int
		says          string
	}{
		{dir, "", 0, "Verdict: reproduced."},
		{dir + "/repro.toml", "--expect reproduced", 0, "exited with status 1"},
		{dir, "--set status=0", 0, "Verdict: not-reproduced."},
		{dir, "--set status=0 --expect reproduced", 1, "reproduced was expected"},
		{dir, "--set status=2 --expect reproduced", 125, "Verdict: inconclusive."},
		{dir, "--set status=2 --expect inconclusive", 0, ""},
		{dir, "--max-run-time 1ns --expect reproduced", 125, "time limit"},
		{unsupported, "--expect inconclusive", 125, "lacks the command no-such-tool"},
		{unsupported, "--expect unsupported", 0, ""},
		{dir, "--set status=3", 2, "from 0 to 2"},
		{dir, "--set statis=1", 2, `did you mean "status"`},
		{dir, "--set status", 2, "NAME=VALUE"},
		{dir, "--expect fixed", 2, "not-reproduced"},
		{dir, "--max-log 0", 2, "above zero"},
		{dir, "--max-bytes 10", 2, "larger than 10 B"},
		{dir, "--max-bytes 10", 2, `"repro.toml" takes`},
		{folderOf(t, "repro.toml", statusManifest, "main.c", "int main() {}") + "/main.c", "",
			125, "repro.toml, name that or its folder"},
		{dir, "--out " + dir + "/missing/out.json", 2, "no such file"},
		{dir, "--prebuilt " + dir + "/missing", 2, "no such folder"},
		{dir, "--expose " + dir + "/missing", 2, "no such folder"},
		{dir + "/missing.c", "", 2, "missing.c: no such file"},
		{"opencl-innit", "", 2, "opencl-init"},
		{folderOf(t, "repro.toml", "\nrnu = 'true'"), "", 2, "line 2"},
		{folderOf(t, "bug.toml", statusManifest) + "/bug.toml", "", 2, "must be called repro.toml"},
		{folderOf(t, "bundle.tar.gz", "") + "/bundle.tar.gz", "", 2, "unpack it"},
		{folderOf(t, "result.json", "{}") + "/result.json", "", 2, "gpurepro submit"},
		{folderOf(t), "", 2, "repro.toml"},
	} {
		got := gpurepro(t, append([]string{"run", c.target}, strings.Fields(c.flags)...)...)
		if got.status != c.status || !strings.Contains(got.String(), c.says) {
			t.Errorf("run %s %s: want status %d and %q, got %s", c.target, c.flags, c.status, c.says, got)
		}
	}
}

func TestRunPrintsAndSavesTheSameResult(t *testing.T) {
	out := filepath.Join(t.TempDir(), "result.json")
	got := gpurepro(t, "run", testbed.Path(t, "runner/testdata/worker-aborts"), "--json", "--out", out)
	var printed repro.Result
	if err := json.Unmarshal([]byte(got.stdout), &printed); err != nil || printed.Verdict != repro.Reproduced {
		t.Fatal(err, got)
	}
	content, _ := os.ReadFile(out)
	saved, _ := repro.ReadSaved(strings.NewReader(string(content)))
	record, err := saved.Record()
	if err != nil || record.Result().Reason != printed.Reason {
		t.Errorf("the saved result: %v", err)
	}
}

func TestABareFileRunsAndABrokenOneShowsTheCompilersMessage(t *testing.T) {
	dir := folderOf(t,
		"good one.c", "\ufeff#include <stdio.h>\r\nint main() { puts(\"\\033]0;title\\ahello\"); }",
		"bad.c", "int main() { return\u00a00; }")
	got := gpurepro(t, "run", dir+"/good one.c", "-v")
	if got.status != 125 || !strings.Contains(got.stdout, "hello") || strings.Contains(got.String(), "\033") {
		t.Error(got)
	}
	got = gpurepro(t, "run", dir+"/bad.c")
	if got.status != 125 || !strings.Contains(got.stdout, "bad.c:1:") || !strings.Contains(got.stderr, "non-breaking") {
		t.Error(got)
	}
}

func TestAPermalinksCodeRunsOnlyInTheSandbox(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		files := repro.Files{"repro.toml": []byte(statusManifest)}
		json.NewEncoder(w).Encode(client.Submission{Files: files, Values: repro.Values{"status": "0"}})
	}))
	defer server.Close()
	link := server.URL + "/r/abc"
	got := invoke(t, withoutBubblewrap(t, command(t, testbed.Binary(t), "run", link)))
	if got.status != 125 || !strings.Contains(got.stdout, "only in the sandbox") {
		t.Error(got)
	}
	folder := folderOf(t, "repro.toml", statusManifest)
	own := invoke(t, withoutBubblewrap(t, command(t, testbed.Binary(t), "run", folder)))
	if own.status != 0 || !strings.Contains(own.stdout, "no sandbox") {
		t.Error(own)
	}
	got = gpurepro(t, "run", link, "--expect", "not-reproduced")
	if strings.Contains(got.stdout, "only in the sandbox") {
		t.Skip("there is no sandbox here")
	} else if got.status != 0 || !strings.Contains(got.stderr, "someone else's code") {
		t.Error(got)
	}
}

func TestGitBisectFindsTheCommitThatBroughtTheBug(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := folderOf(t, "repro.toml", "build = 'cc main.c'\nrun = './a.out'\nsymptom = { exit = 1 }")
	cmd := command(t, "sh", "-ec", `git init -q
		for n in 1 2 3 4 5 6 7; do
			echo "int main() { return $n >= 6; }" >main.c
			[ $n != 4 ] || echo "this does not build" >main.c
			git add . && git -c user.name=test -c user.email=test@example.com commit -qm "change $n"
		done
		git bisect start HEAD HEAD~6
		git bisect run "$0" run . --expect not-reproduced
		git bisect log`, testbed.Binary(t))
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	got := invoke(t, cmd)
	if !strings.HasSuffix(got.stdout, "] change 6\n") || !strings.Contains(got.stdout, "git bisect skip") {
		t.Error(got)
	}
}
