package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
)

func TestABackupTakenWhileServingRestoresLinksAndTokens(t *testing.T) {
	testbed.NeedSandbox(t)
	flags := []string{"--local-agent=false", "--base-url", "https://repro.example.org"}
	server := testbed.StartServer(t, flags...)
	agent := server.StartAgent("lent", "--accept", "approved")
	report := server.Submit(briefManifest)
	run := server.Await(report.Runs[0].ID)
	link := strings.TrimPrefix(server.SignInLink(), flags[2])
	cookie := server.As("").Do("GET", link, nil).Want(http.StatusSeeOther).Header.Get("Set-Cookie")
	evidence := map[string]string{}
	for _, path := range []string{
		"/api/v1/reports/" + report.ID, "/api/v1/runs/" + run.ID + "/log",
		"/r/" + report.ID + "/share.md", "/r/" + report.ID + "/card.png",
	} {
		evidence[path] = server.Get(path).Body
	}

	writing := server.Submit(steadyManifest).Runs[0].ID
	server.WaitLine(writing, "at 42")
	restored := t.TempDir()
	copied := filepath.Join(restored, store.FileName)
	if backup := gpurepro(t, "backup", "--data", server.Data, copied); backup.status != 0 {
		t.Fatal(backup)
	}
	again := gpurepro(t, "backup", "--data", server.Data, copied)
	if again.status == 0 || !strings.Contains(again.stderr, "exists already") {
		t.Errorf("a second backup to the same name: %v", again)
	}
	astray := gpurepro(t, "backup", "--data", server.Data, restored+"/missing/copy.db")
	if !strings.Contains(astray.stderr, "cannot write in "+restored+"/missing: no such") {
		t.Errorf("a backup into a missing folder: %v", astray)
	}
	if info, err := os.Stat(copied); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others can read the backup: %v %v", info, err)
	}
	logged := len(server.Log(writing))
	testbed.Eventually(t, "the server wrote more", func() bool { return len(server.Log(writing)) > logged })
	server.Kill()
	agent.Kill()

	server = testbed.StartServerIn(t, restored, flags...)
	for path, want := range evidence {
		if got := server.Get(path).Body; got != want {
			t.Errorf("%s changed:\n%.1000q\n%.1000q", path, want, got)
		}
	}
	session, _, _ := strings.Cut(cookie, ";")
	server.As("").With("Cookie", session).Get("/members")
	server.WaitLine(writing, "at 42")
	server.Post("/api/v1/runs/"+writing+"/cancel", nil).Want(http.StatusOK)

	agent.Args = append(agent.Args, "--server", server.URL)
	agent.Start()
	rerun := server.Await(server.Submit(briefManifest).Runs[0].ID)
	if rerun.Verdict != repro.Reproduced || rerun.Agent != agent.AgentID {
		t.Errorf("the same agent's next run: %+v", rerun)
	}
	server.As(report.ManageToken).Do("DELETE", "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)
}
