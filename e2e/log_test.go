package e2e

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
)

var anyToken = regexp.MustCompile(`gpr_[a-z0-9]+`)

func TestDebugLogsAreJSONAndHoldNoToken(t *testing.T) {
	testbed.NeedSandbox(t)
	logging := []string{"--log-level", "debug", "--log-format", "json"}
	server := testbed.StartServer(t, logging...)
	greeting, visitor := server.SignInLink(), server.As("")
	agent := server.StartAgent("lent", append(logging, "--accept", "approved")...)

	signedIn := visitor.Do("GET", strings.TrimPrefix(greeting, server.URL), nil)
	session, _, _ := strings.Cut(signedIn.Header.Get("Set-Cookie"), ";")
	page := visitor.With("Cookie", session).Post("/account/tokens", url.Values{"name": {"script"}})
	token := anyToken.FindString(page.Want(http.StatusCreated).Body)
	visitor.Post("/signin", url.Values{"token": {token}}).Want(http.StatusSeeOther)
	invitation := "/join/" + anyToken.FindString(server.As(token).Post("/api/v1/invitations", `{"name": "guest"}`).Body)
	visitor.Get(invitation)
	visitor.Do("GET", invitation+"/mistyped?token="+token, nil).Want(http.StatusNotFound)
	visitor.Do("DELETE", invitation, nil).Want(http.StatusMethodNotAllowed)
	visitor.Post(invitation, url.Values{"name": {"guest"}}).Want(http.StatusSeeOther)
	server.As(agent.Token).Do("GET", "/account", nil).Want(http.StatusUnauthorized)
	report := server.Submit(briefManifest)
	rerun := server.Post("/api/v1/reports/"+report.ID+"/runs", map[string]string{"agent": agent.AgentID})
	pinned := testbed.Decode[testbed.Report](rerun)
	server.Await(pinned.Runs[0].ID)
	server.As(report.ManageToken).Do("DELETE", "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)

	metrics := visitor.Get("/metrics").Body
	if status := agent.Stop() + server.Stop(); status != 0 {
		t.Error("SIGTERM is not a clean exit")
	}
	// The greeting goes to standard output, which is not the log.
	greetingLines := regexp.MustCompile(`(?m)^(gpurepro is serving at|Sign in as its|  ` + greeting + `).*\n`)
	logs := greetingLines.ReplaceAllString(server.Output(), "") + agent.Output()
	if found := anyToken.FindString(logs + metrics); found != "" {
		t.Errorf("%s was logged:\n%s", found, logs)
	}
	for line := range strings.Lines(logs) {
		var entry struct{ Time, Level, Msg string }
		err := json.Unmarshal([]byte(line), &entry)
		if err != nil || slices.Contains([]string{entry.Time, entry.Level, entry.Msg}, "") {
			t.Errorf("not a log entry: %s", line)
		}
	}
	if !strings.Contains(logs, `"level":"DEBUG","msg":"request","method":"GET","route":"/join/{link}"`) {
		t.Errorf("requests were not logged:\n%s", logs)
	}
}
