package e2e

import (
	"os"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestOnlyAnAgentWhoseOwnerAgreedInstallsPackages(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t)
	packagetest.NewMirror(t).Add(packagetest.Package{Name: "tool", Version: "1"})
	const manifest = "run = 'false'\nsymptom = { exit = 1 }\n"
	waiting := server.Submit(manifest + "packages = ['tool']").Runs[0].ID
	server.WaitReason(waiting, "--install-packages")

	server.StartAgent("willing", "--accept", "approved", "--install-packages")
	if got := server.Await(waiting); got.Verdict != repro.Reproduced || got.Cases[0].Software[0].String() != "tool 1" {
		t.Errorf("got %+v", got)
	}
	for more, reason := range map[string]string{
		"packages = ['tool=2']":                       "cannot be installed",
		"packages = ['tool']\nneeds = ['cmd:absent']": "lacks the command absent",
	} {
		got := server.Await(server.Submit(manifest + more).Runs[0].ID)
		if got.Verdict != repro.Unsupported || !strings.Contains(got.Reason, reason) {
			t.Errorf("with %s, got %+v", more, got)
		}
	}
}

func TestAnAgentForPresetsWithOnlyADriverInstallsAToolkit(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	packagetest.NewMirror(t).AddToolkits("12.2.140")
	agent := server.NewAgent("rig", "--install-packages")
	pretendGPU(t, agent)
	agent.Env[0] += ":" + os.Getenv("PATH")
	agent.Start()
	server.WaitReason(server.Submit("needs = ['cuda']\nrun = 'true'").Runs[0].ID, "accepts only presets")

	// This nvcc builds nothing, so the preset has no verdict to speak of.
	got := server.Await(server.SubmitPreset("device-memset").Runs[0].ID)
	if got.Machine.Own == nil && got.Machine.Toolkit != "" {
		t.Skip("this machine has a toolkit of its own")
	}
	if got.Machine.Toolkit != "12.2.140" || got.State != repro.Finished || got.Verdict.ShowedBug() {
		t.Errorf("got %+v", got)
	}
}
