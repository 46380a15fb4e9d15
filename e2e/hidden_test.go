package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
)

func TestAHiddenFolderOfTheShellIsNamedOnlyToItsOwner(t *testing.T) {
	testbed.NeedSandbox(t)
	const manifest = "run = 'env'\nsymptom.exit = 1"
	libraries, saved := folderOf(t, "libmine.so", ""), filepath.Join(t.TempDir(), "result")
	server := testbed.StartServer(t, "--local-agent=false")
	t.Setenv("LD_LIBRARY_PATH", libraries)

	said := check(command(t, testbed.Binary(t), "run", "--out", saved, folderOf(t, "repro.toml", manifest)).Output())
	if !strings.Contains(string(said), "Warning: Commands run without "+libraries) {
		t.Errorf("run said %s", said)
	}
	agent := server.StartAgent("box", "--accept", "approved")
	run := server.Await(server.Submit(manifest).Runs[0].ID)
	if strings.Count(agent.Output(), libraries) != 1 {
		t.Errorf("the agent said %s", agent.Output())
	}
	evidence := string(check(os.ReadFile(saved))) + server.Log(run.ID) + server.Get("/api/v1/runs/"+run.ID).Body
	if strings.Contains(evidence, libraries) {
		t.Errorf("the evidence is %s", evidence)
	}
}
