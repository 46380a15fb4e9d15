package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestSubmitExitsAsTheContractSays(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t)
	moved := httptest.NewServer(http.RedirectHandler(server.URL+"/api/v1/reports", http.StatusMovedPermanently))
	defer moved.Close()
	boom := folderOf(t, repro.ManifestName, printsBoom)
	bare := filepath.Join(folderOf(t, "main.c", "int main(void) { return 3; }"), "main.c")
	for _, test := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{boom}, 0, server.URL + "/r/"},
		{[]string{boom, "--json"}, 0, `"manage_token"`},
		{[]string{boom, "--wait"}, 0, "Verdict: reproduced"},
		{[]string{boom, "--wait", "--json"}, 0, `"verdict": "reproduced"`},
		{[]string{boom, "--wait", "--expect", "not-reproduced"}, 1, "not-reproduced was expected"},
		{[]string{bare, "--wait"}, 125, "No symptom is declared"},
		{[]string{bare, "--wait", "--expect", "inconclusive"}, 0, "cc "},
		{[]string{boom, "--token", ""}, 0, "Waiting for a member"},
		{[]string{boom, "--token", "wrong"}, 2, "token is unknown"},
		{[]string{boom, "--server", "localhost"}, 2, "must start with http"},
		{[]string{boom, "--server", moved.URL}, 2, "to " + server.URL + "; give that"},
		{[]string{"opencl-init", "--set", "threshold=0"}, 2, "threshold: must be"},
		{[]string{"opencl"}, 2, "there is no preset"},
	} {
		words := []string{"submit", "--server", server.URL + "/", "--token", server.Token}
		got := gpurepro(t, append(words, test.args...)...)
		if got.status != test.status || !strings.Contains(got.stdout+got.stderr, test.says) {
			t.Errorf("%v: want %d and %q, got %s", test.args, test.status, test.says, got)
		}
	}
	server.Stop()
	if got := gpurepro(t, "submit", boom, "--server", server.URL, "--wait"); got.status != exitNothingLearned {
		t.Errorf("with no server: %s", got)
	}
}

func TestASavedResultIsUploadedAndItsPermalinkRunsAgain(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	saved := filepath.Join(t.TempDir(), "from-the-board")
	if got := gpurepro(t, "run", folderOf(t, repro.ManifestName, printsBoom), "--out", saved); got.status != 0 {
		t.Fatal(got)
	}
	got := gpurepro(t, "submit", saved, "--server", server.URL)
	if got.status != exitBadInput || !strings.Contains(got.stderr, "only members") {
		t.Errorf("as a visitor: %s", got)
	}

	var report testbed.Report
	got = gpurepro(t, "submit", saved, "--server", server.URL, "--token", server.Token, "--json")
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil {
		t.Fatal(got)
	}

	run := server.Run(report.Runs[0].ID)
	if !run.Uploaded || run.Verdict != repro.Reproduced || !strings.Contains(server.Log(run.ID), "\nboom\n") {
		t.Errorf("got %+v", run)
	}
	got = gpurepro(t, "run", report.URL+"/runs/"+report.Runs[0].ID+"#log", "--expect", "reproduced")
	if got.status != 0 {
		t.Errorf("running the permalink: %s", got)
	}
}

func TestSubmitWaitsThroughARestartAndFollowsARetry(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, quickLoss...)
	agent := server.StartAgent("box", g.agentFlags()...)
	manifest := "run = 'until [ -e " + g.gate + " ]; do sleep 0.02; done; echo boom'\n" +
		"timeout = '2m'\nsymptom.output = 'boom'"
	folder := folderOf(t, repro.ManifestName, manifest)
	submit := testbed.NewProcess(t, testbed.Binary(t),
		"submit", folder, "--server", server.URL, "--token", server.Token, "--wait").Start()
	submit.WaitOutput("Running on")

	agent.Kill()
	server.Kill()
	server.Start()
	submit.WaitOutput("None is connected")
	g.open()
	agent.Start()

	if status := submit.Wait(); status != 0 || !strings.Contains(submit.Output(), "Verdict: reproduced") {
		t.Errorf("status %d", status)
	}
}

func TestAnInterruptedWaitSaysSoInOneLine(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	submit := testbed.NewProcess(t, testbed.Binary(t),
		"submit", "opencl-init", "--server", server.URL, "--wait").Start()
	submit.WaitOutput("None is connected")
	status := submit.Stop()
	if status != exitNothingLearned || !strings.HasSuffix(submit.Output(), ": terminated signal received\n") {
		t.Errorf("status %d: %s", status, submit.Output())
	}
}

func TestAReportDeletedDuringTheWaitIsNothingLearned(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	submit := testbed.NewProcess(t, testbed.Binary(t),
		"submit", "opencl-init", "--server", server.URL, "--wait").Start()
	submit.WaitOutput("None is connected")
	_, link, _ := strings.Cut(submit.Output(), "/r/")

	server.Do(http.MethodDelete, "/api/v1/reports/"+strings.Fields(link)[0], nil).Want(http.StatusNoContent)

	if status := submit.Wait(); status != exitNothingLearned {
		t.Errorf("status %d: %s", status, submit.Output())
	}
}
