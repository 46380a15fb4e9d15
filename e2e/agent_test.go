package e2e

import (
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestAnAgentRunsOnlyPresetsUnlessItsOwnerSaysOtherwise(t *testing.T) {
	testbed.NeedOpenCL(t)
	server := testbed.StartServer(t, "--local-agent=false")
	agent := server.StartAgent("box", "--name", "renamed", "--once")
	own := server.Submit(printsBoom).Runs[0].ID
	server.WaitReason(own, "“renamed” accepts only presets")

	if got := server.Await(server.As("").SubmitPreset("opencl-init").Runs[0].ID); got.Verdict != repro.Reproduced {
		t.Errorf("got %+v", got)
	}
	if status := agent.Wait(); status != 0 || server.Run(own).State != repro.Queued {
		t.Errorf("after its one run, the agent exited with %d", status)
	}
}

func TestAnAgentDeclinesWhatItCannotRunAndSaysWhy(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	server.StartAgent("box", "--accept", "approved", "--max-attempt-time", "40s", "--max-bytes", "1KiB")
	large := server.Submit(printsBoom, "data", strings.Repeat("x", 2<<20))
	server.WaitReason(large.Runs[0].ID, "takes no repro larger than 1.0 KiB")
	for manifest, reason := range map[string]string{
		`timeout = "1m"`:                "1m0s is over the limit of 40s",
		`needs = ["lib:nosuchlib"]`:     "lacks the library nosuchlib",
		`needs = ["cmd:nosuchprogram"]`: "lacks the command nosuchprogram",
	} {
		server.WaitReason(server.Submit(printsBoom + manifest).Runs[0].ID, reason)
	}
	if got := server.Await(server.Submit(printsBoom).Runs[0].ID); got.Verdict != repro.Reproduced {
		t.Errorf("the run behind those is %+v", got)
	}
}

func TestAnAgentRefusesToStartWithAWrongSetUp(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	running := server.StartAgent("box")
	for cause, change := range map[string]func(*testbed.Agent){
		"not an agent's token": func(a *testbed.Agent) { a.Args = append(a.Args, "--token", testbed.AdminToken) },
		"must start with http://": func(a *testbed.Agent) {
			a.Args = append(a.Args, "--server", strings.TrimPrefix(server.URL, "http://"))
		},
		"not a gpurepro server": func(a *testbed.Agent) {
			a.Args = append(a.Args, "--server", server.URL+"/elsewhere")
		},
		"its own --state folder": func(a *testbed.Agent) { a.Args = append(a.Args, "--state", running.State) },
		"needs the sandbox": func(a *testbed.Agent) {
			a.Args, a.Env = append(a.Args, "--accept", "approved"), []string{"PATH=" + t.TempDir()}
		},
	} {
		agent := server.NewAgent("other")
		change(agent)
		if status := agent.Start().Wait(); status == 0 || !strings.Contains(agent.Output(), cause) {
			t.Errorf("want %q, got status %d:\n%s", cause, status, agent.Output())
		}
	}
}
