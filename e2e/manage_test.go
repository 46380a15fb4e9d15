package e2e

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestTheTokenThatSubmitPrintsCancelsAndDeletes(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	submitted := gpurepro(t, "submit", "opencl-init", "--server", server.URL)
	link, token := strings.TrimSpace(submitted.stdout), regexp.MustCompile(`gpr_\w+`).FindString(submitted.stderr)
	path := strings.TrimPrefix(link, server.URL)
	rerun := testbed.Decode[testbed.Report](server.As("").Post("/api/v1/reports/"+path[len("/r/"):]+"/runs", nil))
	rerunLink := link + "/runs/" + rerun.Runs[0].ID
	for _, step := range []struct {
		command, link, token string
		status               int
		says                 string
	}{
		{"cancel", link, "wrong", exitBadInput, "token is unknown"},
		{"cancel", server.URL, token, exitBadInput, "not a permalink"},
		{"delete", link, rerun.ManageToken, exitBadInput, "only its author"},
		{"cancel", rerunLink + "/log", rerun.ManageToken, 0, "Cancelled " + rerunLink},
		{"cancel", rerunLink, token, exitBadInput, "already ended"},
		{"cancel", link, token, 0, "Cancelled " + link + "/runs/"},
		{"cancel", link, token, 0, "Nothing of this report"},
		{"delete", rerunLink, token, exitBadInput, "only a whole report"},
		{"delete", link + "#log", token, 0, "Deleted " + link},
	} {
		got := gpurepro(t, step.command, step.link, "--token", step.token)
		if got.status != step.status || !strings.Contains(got.stdout+got.stderr, step.says) {
			t.Errorf("%+v: %s", step, got)
		}
	}
	server.Do(http.MethodGet, path, nil).Want(http.StatusGone, "deleted by its author")
}

func TestTheEnvironmentsTokenGoesOnlyToItsOwnServer(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	report := server.Submit(printsBoom)
	deleteWith := func(ownServer string) int {
		cmd := command(t, testbed.Binary(t), "delete", report.URL)
		cmd.Env = append(cmd.Env, "GPUREPRO_TOKEN="+server.Token, "GPUREPRO_SERVER="+ownServer)
		return invoke(t, cmd).status
	}
	other, own := deleteWith("https://repro.example.org"), deleteWith(server.URL+"/")
	if other != exitBadInput || own != 0 {
		t.Errorf("it ended with %d for another server's token, and %d for its own", other, own)
	}
}

func TestCancelEndsASweepWithItsReportsRuns(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	report := server.Submit("run = 'echo $n'\nsymptom.output = '3'\nparams.n = { default = 1, min = 1, max = 9 }")
	sweep := testbed.Decode[struct{ URL string }](
		server.Post("/api/v1/reports/"+report.ID+"/sweeps", `{"param": "n"}`).Want(http.StatusCreated))
	got := gpurepro(t, "cancel", report.URL, "--token", server.Token)
	if got.status != 0 || !strings.Contains(got.stdout, sweep.URL) || !strings.Contains(got.stdout, report.Runs[0].ID) {
		t.Error(got)
	}
}

func TestSubmittingAResultAgainPrintsItsFirstReport(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	code := reprotest.Load(t, printsBoom)
	saved := repro.Saved{Format: 1, Files: code.Files, Events: reprotest.Script{Repro: code}.Events()}
	file := folderOf(t, "result.json", string(check(json.Marshal(saved)))) + "/result.json"
	first := gpurepro(t, "submit", file, "--server", server.URL, "--token", server.Token)
	again := gpurepro(t, "submit", file, "--server", server.URL, "--token", server.Token)
	if again.status != 0 || again.stdout != first.stdout || !strings.Contains(again.stderr, "uploaded before") {
		t.Errorf("first %s, then %s", first, again)
	}
}
