package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/runner/client"
)

// leavesMiB is a repro whose build leaves that much, and is like no other's.
func leavesMiB(size, serial int) string {
	return fmt.Sprintf("build = 'head -c %dM /dev/urandom >built%d'\nrun = 'echo boom'\nsymptom.output = 'boom'",
		size, serial)
}

func TestAnAgentWithASmallDiskEvictsAndLeavesTheRestToOthers(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	small := server.NewAgent("small", "--accept", "approved")
	fill := diskFaults["full disk"](t, small.Process, small.State)
	small.Start()
	reproduces := func(run string) {
		t.Helper()
		if got := server.Await(run); got.Verdict != repro.Reproduced {
			t.Fatalf("the run is %s: %s", got.State, got.Reason)
		}
	}
	for serial, size := range []int{5, 5, 5, 12} {
		reproduces(server.Submit(leavesMiB(size, serial)).Runs[0].ID)
	}

	fill(true)
	for serial := 10; ; serial++ { // the first may still get the room of an evicted build
		run := server.Submit(leavesMiB(1, serial)).Runs[0].ID
		testbed.Eventually(t, "the run ended or was held up", func() bool {
			got := server.Run(run)
			return got.State.Ended() || strings.Contains(got.Reason, "no room left on its disk")
		})
		if !server.Run(run).State.Ended() {
			fill(false)
			reproduces(run)
			break
		}
		fill(true)
	}

	server.StartAgent("large", "--accept", "approved")
	testbed.Eventually(t, "a run failed on the small disk", func() bool {
		report := server.Submit(leavesMiB(20, 0))
		failed := server.Await(report.Runs[0].ID)
		if failed.State != repro.Errored { // the small agent was still busy
			return false
		}
		public := failed.Reason + server.Log(failed.ID)
		if !strings.Contains(failed.Reason, "no space left") || strings.Contains(public, small.State) {
			t.Errorf("the run says: %s", public)
		}
		commandLine := client.Client{Server: server.URL}
		retry, err := commandLine.Wait(t.Context(), client.Run{Result: failed.Result}, func(client.Run) {})
		if err != nil || retry.RetryOf != failed.ID || retry.Verdict != repro.Reproduced {
			t.Errorf("waiting ended with %+v, %v", retry, err)
		}
		return true
	})
}

func TestARevokedLocalAgentStaysRevoked(t *testing.T) {
	server := testbed.StartServer(t)
	type listing struct{ Agents []struct{ ID string } }
	var agents listing
	testbed.Eventually(t, "the local agent was registered", func() bool {
		agents = testbed.Decode[listing](server.Get("/api/v1/agents"))
		return len(agents.Agents) == 1
	})
	server.Do(http.MethodDelete, "/api/v1/agents/"+agents.Agents[0].ID, nil).Want(http.StatusNoContent)

	server.Stop()
	server.Start()

	server.WaitOutput("the local agent was revoked")
	if agents := testbed.Decode[listing](server.Get("/api/v1/agents")); len(agents.Agents) > 0 {
		t.Errorf("got %+v", agents)
	}
}
