package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

var quickLoss = []string{"--local-agent=false", "--heartbeat", "100ms", "--lost-after", "6s"}

func TestARunGoesOnWhileTheServerIsDown(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, "--local-agent=false")
	agent := server.StartAgent("box", g.agentFlags()...)
	_, run := g.start(server.API, 50_000)

	server.Kill()
	g.open()
	agent.WaitOutput("run ended")
	server.Start()

	wantWhole(t, server.API, run, 50_000)
}

func TestAFinishedRunIsDeliveredByTheAgentsNextStart(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, "--local-agent=false")
	agent := server.StartAgent("box", g.agentFlags()...)
	_, run := g.start(server.API, 10)

	server.Kill()
	g.open()
	agent.WaitOutput("run ended")
	agent.Kill()
	server.Start()
	agent.Start()

	wantWhole(t, server.API, run, 10)
	testbed.Eventually(t, "the spool was empty", func() bool {
		left, _ := os.ReadDir(filepath.Join(agent.State, "spool"))
		return len(left) == 0
	})
}

func TestACutOrHalfOpenConnectionLosesNothing(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, quickLoss...)
	relay := testbed.StartRelay(t, server.URL)
	server.StartAgent("box", g.agentFlags("--server", relay.URL)...)
	_, run := g.start(server.API, 10)

	for _, fault := range []func(){relay.Cut, relay.Silence} {
		fault()
		server.WaitLine(run, strconv.Itoa(counted(t, server.Log(run))+20))
	}
	g.open()

	wantWhole(t, server.API, run, 50)
}

func TestAKilledAgentLeavesNoProcessAndItsRunIsRetried(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, quickLoss...)
	agent := server.StartAgent("box", g.agentFlags()...)
	report, run := g.start(server.API, 10)

	agent.Kill()

	g.waitNoProcess()
	if got := server.Await(run); got.State != repro.Lost || got.Verdict != "" || counted(t, server.Log(run)) < 2 {
		t.Fatalf("the run is %+v with the log:\n%s", got, server.Log(run))
	}
	frozen := server.Log(run)
	g.open()
	agent.Start()
	wantWhole(t, server.API, server.Report(report).Runs[1].ID, 10)
	if server.Log(run) != frozen || len(server.Report(report).Runs) != 2 {
		t.Error("the lost run changed, or was retried twice")
	}
}

func TestCancellingEndsTheWholeTreeAndFreesTheAgent(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, "--local-agent=false")
	server.StartAgent("box", g.agentFlags()...)
	_, run := g.start(server.API, 10)

	server.Post("/api/v1/runs/"+run+"/cancel", nil).Want(http.StatusOK)

	g.waitNoProcess()
	g.open()
	_, next := g.start(server.API, 10)
	wantWhole(t, server.API, next, 10)
}

func TestAnAgentDrainsOnSIGTERM(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, "--local-agent=false")
	agent := server.StartAgent("box", g.agentFlags()...)
	_, run := g.start(server.API, 10)
	next := server.Submit(`run = "true"`).Runs[0].ID

	agent.Signal(syscall.SIGTERM)
	agent.WaitOutput("finishing the runs under way")
	g.open()

	if status := agent.Wait(); status != 0 {
		t.Errorf("the agent exited with %d", status)
	}
	wantWhole(t, server.API, run, 10)
	server.WaitReason(next, "None is connected")
}

func TestAServerDrainsItsLocalAgentOnSIGTERM(t *testing.T) {
	g := newGated(t)
	server := testbed.StartServer(t, "--expose", filepath.Dir(g.gate))
	_, run := g.start(server.API, 10)
	next := server.Submit(`run = "true"`).Runs[0].ID

	server.Signal(syscall.SIGTERM)
	server.WaitOutput("finishing the runs under way")
	g.open()
	if status := server.Wait(); status != 0 {
		t.Errorf("the server exited with %d", status)
	}

	server.Start()
	wantWhole(t, server.API, run, 10)
	if got := server.Await(next); got.State != repro.Finished {
		t.Errorf("the run that waited is %+v", got)
	}
}

func TestARevokedAgentStopsItsRunAndExits(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, "--local-agent=false")
	agent := server.StartAgent("box", g.agentFlags()...)
	g.start(server.API, 10)

	server.Do(http.MethodDelete, "/api/v1/agents/"+agent.AgentID, nil).Want(http.StatusNoContent)

	if status := agent.Wait(); status != exitBadInput || !strings.Contains(agent.Output(), "revoked") {
		t.Errorf("the agent exited with %d", status)
	}
	g.waitNoProcess()
}
