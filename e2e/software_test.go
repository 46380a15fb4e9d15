package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
)

// exposing starts an agent whose commands can import one version of a module.
func exposing(t *testing.T, server *testbed.Server, name, version string) {
	site := t.TempDir()
	os.Chmod(filepath.Dir(site), 0o755)
	for file, content := range (packagetest.Wheel{Name: "arrays", Version: version}).Contents(site + "/") {
		os.MkdirAll(filepath.Dir(file), 0o755)
		check(0, os.WriteFile(file, []byte(content), 0o644))
	}
	agent := server.NewAgent(name, "--accept", "approved", "--expose", site)
	agent.Env = append(agent.Env, "PYTHONPATH="+site)
	agent.Start()
	server.WaitOnline(agent.AgentID, true)
}

func TestRunEverywhereCoversEachExposedVersionOnce(t *testing.T) {
	testbed.NeedSandbox(t)
	testbed.Need(t, "python3")
	server := testbed.StartServer(t, "--local-agent=false")
	exposing(t, server, "new", "2.4")
	report := server.Submit(`needs = ["python:arrays"]
run = "python3 -c 'import arrays; arrays.main()'"
symptom.output = '^2'`)
	server.Await(report.Runs[0].ID)
	exposing(t, server, "old", "1.26")
	exposing(t, server, "twin", "2.4")

	server.Post("/api/v1/reports/"+report.ID+"/runs", map[string]bool{"everywhere": true}).Want(http.StatusCreated)

	runs := server.Report(report.ID).Runs
	for _, run := range runs {
		server.Await(run.ID)
	}
	badge := server.Get("/r/" + report.ID + "/badge.svg").Body
	if len(runs) != 3 || !strings.Contains(badge, "reproduced on 1 of 2") {
		t.Errorf("there were %d runs, and the badge is %s", len(runs), badge)
	}
}
