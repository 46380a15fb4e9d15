package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/sweep"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

const sizeBug = `run = "test $n -lt 37 || echo wrong"
symptom.output = "wrong"
repeat = 2
params.n = { default = 64, min = 1, max = 100 }`

func sweepJSON(t testing.TB, args ...string) (result sweep.Result) {
	t.Helper()
	got := gpurepro(t, append([]string{"sweep", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(got.stdout), &result); err != nil || got.status != 0 {
		t.Fatal(err, got)
	}
	return result
}

func TestSweepBisectsAParameterAndSavesEachRun(t *testing.T) {
	out := filepath.Join(t.TempDir(), "sweep.json")
	got := sweepJSON(t, folderOf(t, repro.ManifestName, sizeBug), "--param", "n", "--bisect", "--out", out)
	if got.Conclusion != "Broke at n = 37" || got.Changes[0].From != "36" || len(got.Points) > 10 {
		t.Fatalf("got %+v", got)
	}
	var saved struct{ Results map[string]repro.Saved }
	orFail(t, json.Unmarshal(check(os.ReadFile(out)), &saved))
	record := check(saved.Results[got.Changes[0].ToRun].Record())
	if record.Values["n"] != "37" || record.Result().Verdict != repro.Reproduced {
		t.Errorf("the saved run has %v and is %s", record.Values, record.Result().Verdict)
	}
}

func TestSweepFindsABugThatCameAndWentPastAVersionThatCannotBeInstalled(t *testing.T) {
	packagetest.NeedMicromamba(t)
	mirror := packagetest.NewMirror(t)
	for version, says := range map[string]string{"1.0.0": "ok", "1.1.0": "ok", "1.1.1": "wrong", "1.10.0": "ok"} {
		files := map[string]string{"bin/tool": "#!/bin/sh\necho " + says + "\n"}
		mirror.Add(packagetest.Package{Name: "tool", Version: version, Files: files})
	}
	mirror.Add(packagetest.Package{Name: "tool", Version: "1.2.0", Depends: []string{"missing"}})
	folder := folderOf(t, repro.ManifestName, "packages = ['tool']\nrun = 'tool'\nrepeat = 2\nsymptom.output = 'wrong'")

	got := sweepJSON(t, folder, "--package", "tool")
	var verdicts []repro.Verdict
	for _, point := range got.Points {
		verdicts = append(verdicts, point.Verdict)
	}
	want := []repro.Verdict{repro.NotReproduced, repro.Reproduced, repro.Unsupported, repro.NotReproduced}
	if !slices.Equal(verdicts, want) || got.Conclusion != "Broke in tool 1.1.1, fixed between 1.1.1 and 1.10.0" {
		t.Errorf("got %+v", got)
	}
	if table := gpurepro(t, "sweep", folder, "--package", "tool", "--bisect"); !strings.Contains(table.stdout, "ends agree") {
		t.Error(table)
	}
}

func TestSweepRefusesWhatItCannotVary(t *testing.T) {
	folder := folderOf(t, repro.ManifestName, sizeBug)
	for args, want := range map[string]string{
		"":                          "--package",
		"--param n --package a":     "can't be used together",
		"--param n --versions 1,2":  "--values with --param",
		"--param m":                 `did you mean "n"`,
		"--param n --values 1,1000": "from 1 to 100",
	} {
		got := gpurepro(t, append([]string{"sweep", folder}, strings.Fields(args)...)...)
		if got.status != exitBadInput || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: %s", args, got)
		}
	}
}

func TestAnInterruptedSweepShowsThePointsSoFar(t *testing.T) {
	manifest := strings.Replace(sizeBug, "echo wrong", "sleep 20", 1)
	process := testbed.NewProcess(t, testbed.Binary(t), "sweep", folderOf(t, repro.ManifestName, manifest),
		"--param", "n", "--values", "1,64")
	process.Env = []string{"XDG_CACHE_HOME=" + t.TempDir()}
	process.Start().WaitOutput("== n = 64")
	process.Signal(syscall.SIGINT)
	if process.Wait() != exitNothingLearned || !strings.Contains(process.Output(), "not-reproduced") ||
		!strings.Contains(process.Output(), "Stopped before an answer.") {
		t.Error(process.Output())
	}
}
