package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// startGPUFleet starts a server, and an agent in a process of its own that lends this machine's GPU.
func startGPUFleet(t testing.TB, flags ...string) (*testbed.Server, *testbed.Agent) {
	flags = gpuAgentFlags(t, flags...)
	server := testbed.StartServer(t, "--local-agent=false")
	return server, server.StartAgent("gpu", flags...)
}

// gpuAgentFlags skips the test on a machine with no GPU.
func gpuAgentFlags(t testing.TB, flags ...string) []string {
	if os.Getenv("GPUREPRO_TEST_GPU") == "" {
		t.Skip("this needs an NVIDIA GPU; run make test-gpu on a machine that has one")
	}
	flags = append(flags, "--accept", "approved")
	if folders, err := pyTorchFolders(); err == nil {
		flags = append(flags, "--expose", folders)
	}
	return flags
}

func pyTorchFolders() (string, error) {
	const script = "import importlib.util, sys; assert importlib.util.find_spec('torch'); " +
		"print(sys.prefix, sys.base_prefix, sep=',', end='')"
	folders, err := exec.Command("python3", "-c", script).Output()
	return string(folders), err
}

// awaitOnGPU fails at once, with the reason, if the agent cannot take the run.
func awaitOnGPU(t testing.TB, server *testbed.Server, id string) testbed.Run {
	t.Helper()
	testbed.Eventually(t, "the run ended", func() bool {
		run := testbed.Decode[testbed.Run](server.Get("/api/v1/runs/" + id + "?wait=1s"))
		if strings.HasPrefix(run.Reason, "Waiting for") {
			t.Fatal(run.Reason)
		}
		return run.State.Ended()
	})
	run := server.Run(id)
	if run.Verdict != repro.Reproduced || run.Machine.GPU == "" || !run.Machine.Sandboxed {
		t.Fatalf("the run is %s %s: %s\n%s", run.State, run.Verdict, run.Reason, server.Log(id))
	}
	return run
}

// runFolderOnGPU takes a folder's path from the root of the repository.
func runFolderOnGPU(t *testing.T, server *testbed.Server, folder string) testbed.Run {
	files := check(repro.DefaultLimits().ReadFolder(os.DirFS(testbed.Path(t, folder))))
	return awaitOnGPU(t, server, server.SubmitFiles(files).Runs[0].ID)
}

func diagnoseOnGPU(t *testing.T, server *testbed.Server, run testbed.Run) testbed.Run {
	return awaitOnGPU(t, server, server.Diagnose(run.ID))
}
