package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
)

func TestNothingOfTheOwnersReachesTheServer(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	home := filepath.Join(check(os.MkdirTemp("", "gpurepro-home-")), "owners-own-name")
	t.Cleanup(func() { os.RemoveAll(filepath.Dir(home)) })
	check(0, errors.Join(os.MkdirAll(filepath.Join(home, "venv"), 0o755), os.Chmod(filepath.Dir(home), 0o755)))
	agent := server.NewAgent("rig", "--accept", "approved", "--expose", filepath.Join(home, "venv"))
	const uuid = "0a1b2c3d-1111-2222-3333-444444444444"
	pretendGPU(t, agent)("gpus", "0, GPU-"+uuid+", Test Card, 550.1, 8192, 8.6\n")
	agent.Env = append(agent.Env, "HOME="+home, "CLOUD_KEY=the-planted-secret")
	agent.Start()

	report := server.Submit("run = 'env; id; uname -a; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /proc/mounts; " +
		"sleep 0.2; echo end'\nsymptom.output = 'end$'")
	run := server.Await(report.Runs[0].ID)

	stored := server.Log(run.ID) + server.Get("/api/v1/agents").Body + server.Get("/r/"+report.ID).Body
	db := check(store.Open(t.Context(), filepath.Join(server.Data, store.FileName)))
	defer db.Close()
	check(db.Events(t.Context(), run.ID, 0, func(e repro.Event) error {
		stored += string(check(json.Marshal(e)))
		return nil
	}))
	stored += string(check(json.Marshal(check(db.Agents(t.Context())))))
	if run.Verdict != repro.Reproduced || !strings.Contains(stored, "~/venv") {
		t.Fatalf("the run is %+v with the log:\n%s", run, server.Log(run.ID))
	}
	host := "Linux " + check(os.Hostname()) + " "
	for _, private := range []string{"the-planted-secret", "owners-own-name", uuid, agent.Token, agent.State, host} {
		if strings.Contains(stored, private) {
			t.Errorf("the server has %q", private)
		}
	}
}
