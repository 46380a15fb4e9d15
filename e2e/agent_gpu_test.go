package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"gpurepro/internal/testbed"
)

// pretendGPU puts a script in the place of nvidia-smi, which answers from the files "gpus" and "apps".
func pretendGPU(t *testing.T, agent *testbed.Agent) (answer func(file, text string)) {
	folder := t.TempDir()
	answer = func(file, text string) {
		if err := os.WriteFile(filepath.Join(folder, file), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	answer("nvidia-smi", "#!/bin/sh\n"+
		"case $1 in --query-gpu*) cat \"${0%/*}/gpus\" ;; *) cat \"${0%/*}/apps\" ;; esac\n")
	answer("gpus", "0, GPU-1234, Test Card, 550.1, 8192, 8.6\n")
	answer("apps", "")
	agent.Env = []string{"PATH=" + folder + ":/usr/bin:/bin", "CUDA_VISIBLE_DEVICES=0"}
	return answer
}

func TestAnAgentWaitsWhileOtherWorkUsesItsGPUUnlessToldNotTo(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	polite := server.NewAgent("polite", "--accept", "approved", "--once")
	answer := pretendGPU(t, polite)
	answer("apps", "GPU-1234, 1, 100\n")
	polite.Start()
	first := server.Submit(printsBoom).Runs[0].ID
	server.WaitReason(first, "is waiting for other work to leave its GPU")
	polite.WaitOutput("--share-gpu")
	polite.WaitOutput("process 1")

	sharing := server.NewAgent("sharing", "--accept", "approved", "--once", "--share-gpu")
	sharing.Env = polite.Env
	sharing.Start()
	if got := server.Await(first); got.Agent != sharing.AgentID || !*got.Machine.GPUShared {
		t.Errorf("got %+v", got)
	}

	second := server.Submit(printsBoom).Runs[0].ID
	answer("apps", "")
	if got := server.Await(second); got.Agent != polite.AgentID || *got.Machine.GPUShared {
		t.Errorf("got %+v", got)
	}
}

func TestAGPUThatFailsItsCheckAfterARunIsWithdrawn(t *testing.T) {
	g, server := newGated(t), testbed.StartServer(t, "--local-agent=false")
	agent := server.NewAgent("rig", g.agentFlags()...)
	answer := pretendGPU(t, agent)
	agent.Start()
	g.start(server.API, 10)
	next := server.Submit(printsBoom).Runs[0].ID

	answer("gpus", "")
	g.open()

	server.WaitReason(next, "failed its health check (nvidia-smi no longer lists the GPU)")
	server.Get("/agents/"+agent.AgentID).Want(http.StatusOK, "GPU withdrawn", "no longer lists")
}
