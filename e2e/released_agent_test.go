package e2e

import (
	"maps"
	"net/http"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// eachMixedPair runs the test both ways round for every release: its server with today's client, and its client
// with today's server. A client is an agent or a command line.
func eachMixedPair(t *testing.T, test func(t *testing.T, server *testbed.Server, client string)) {
	testbed.NeedSandbox(t)
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	testbed.EachRelease(t, func(t *testing.T, release testbed.Release) {
		released, today := release.Binary(t), testbed.Binary(t)
		t.Run("today's server", func(t *testing.T) {
			test(t, testbed.StartServerWith(t, today, t.TempDir(), "--local-agent=false"), released)
		})
		t.Run("the released server", func(t *testing.T) {
			test(t, testbed.StartServerWith(t, released, t.TempDir(), "--local-agent=false"), today)
		})
	})
}

// startAgentWith starts the given program as an agent that takes own code.
func startAgentWith(t *testing.T, server *testbed.Server, program string) *testbed.Agent {
	agent := server.NewAgent("box", "--accept", "approved")
	agent.Args[0] = program
	agent.Start()
	testbed.Eventually(t, "the agent connected", func() bool {
		if agent.Exited() {
			t.Fatal("the agent has exited")
		}
		return strings.Contains(agent.Output(), "msg=connected")
	})
	return agent
}

// wantEveryKeyJudged checks a run of everyKeyFiles.
func wantEveryKeyJudged(t *testing.T, server *testbed.Server, id string) {
	t.Helper()
	run := awaitReproduced(t, server, id)
	outcomes := map[string]repro.Outcome{}
	for _, c := range run.Cases {
		outcomes[c.Name] = c.Outcome
	}
	want := map[string]repro.Outcome{
		"bug": repro.Symptomatic, "crash": repro.Symptomatic, "broken": repro.Symptomatic,
		"stuck": repro.Clean, "control": repro.Clean, "cure": repro.Clean,
	}
	if !maps.Equal(outcomes, want) || run.Machine.Arch == "" || !run.Machine.Sandboxed {
		t.Errorf("the outcomes are %v on %+v", outcomes, run.Machine)
	}
	server.Get("/api/v1/runs/"+id+"/log").Want(http.StatusOK, "sh built.sh", "\nsum=40\n", "done\n", "SIGSEGV")
}

func awaitReproduced(t *testing.T, server *testbed.Server, id string) testbed.Run {
	t.Helper()
	run := server.Await(id)
	if run.Verdict != repro.Reproduced {
		t.Fatalf("the run is %s %s: %s\n%s", run.State, run.Verdict, run.Reason, server.Log(id))
	}
	return run
}

func TestAgentsAndServersOfDifferentReleasesWorkTogether(t *testing.T) {
	eachMixedPair(t, func(t *testing.T, server *testbed.Server, client string) {
		startAgentWith(t, server, client)

		t.Run("own code", func(t *testing.T) {
			server := server.In(t)
			wantEveryKeyJudged(t, server, server.SubmitFiles(everyKeyFiles()).Runs[0].ID)
		})

		t.Run("a preset", func(t *testing.T) {
			testbed.NeedOpenCL(t)
			server := server.In(t)
			run := awaitReproduced(t, server, server.As("").SubmitPreset("opencl-init").Runs[0].ID)
			server.Get("/api/v1/runs/"+run.ID+"/trace.json").Want(http.StatusOK, "clGetPlatformIDs")
			server.Get("/api/v1/runs/"+run.ID+"/proc").Want(http.StatusOK, "libOpenCL")
		})

		t.Run("a diagnosis", func(t *testing.T) {
			testbed.Need(t, "gcc") // which comes with OpenMP's library
			server := server.In(t)
			plain := awaitReproduced(t, server, server.Submit(curedByOneThread).Runs[0].ID)
			wantOneThreadFound(t, awaitReproduced(t, server, server.Diagnose(plain.ID)))
		})
	})
}

// wantOneThreadFound checks a diagnosis of curedByOneThread.
func wantOneThreadFound(t *testing.T, run testbed.Run) {
	t.Helper()
	var cures []string
	for _, finding := range run.Diagnosis {
		if finding.Outcome == repro.Clean {
			cures = append(cures, finding.Suspect)
		}
	}
	if len(cures) != 1 || !strings.Contains(cures[0], "OMP_NUM_THREADS") {
		t.Errorf("the cures are %q in %+v", cures, run.Diagnosis)
	}
}
