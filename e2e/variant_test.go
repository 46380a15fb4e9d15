package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/runner/client"
)

func TestAVariantIsUploadedAsItRan(t *testing.T) {
	dir := folderOf(t, repro.ManifestName, `title = "Two ways"
symptom.exit = 1
case = [{ name = "first", run = "exit 1" }, { name = "second", run = "exit 1" }]`)
	for flags, says := range map[string]string{
		"--case secnd": `did you mean "second"`, "--repeat 0": "above zero", "--repeat 1001": "--max-repeat",
	} {
		got := gpurepro(t, append([]string{"run", dir}, strings.Fields(flags)...)...)
		if got.status != exitBadInput || !strings.Contains(got.stderr, says) {
			t.Errorf("%s: want %q, got %s", flags, says, got)
		}
	}
	saved := filepath.Join(t.TempDir(), "result.json")
	succeed(t, testbed.Binary(t), "run", dir, "--case", "second", "--repeat", "3", "--out", saved)
	server := testbed.StartServer(t, "--local-agent=false")
	got := succeed(t, testbed.Binary(t), "submit", saved, "--server", server.URL, "--token", server.Token, "--json")
	var report client.Report
	orFail(t, json.Unmarshal([]byte(got.stdout), &report))
	run := report.Runs[0]
	if run.Verdict != repro.Reproduced || len(run.Cases) != 1 || run.Cases[0].Shown != 3 ||
		!strings.Contains(got.stdout, "Two ways (only second and repeat = 3)") {
		t.Error(got)
	}
}
