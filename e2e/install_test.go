package e2e

import (
	"os"
	"os/exec"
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
	testbed.Need(t, "cc")
	driver := t.TempDir() // With none that passes its self-test, no toolkit would be installed.
	source := testbed.Path(t, "runner/testdata/drivers/cuda.c")
	orFail(t, exec.Command("cc", "-shared", "-fPIC", "-DERROR=0", source, "-o", driver+"/libcuda.so.1").Run())
	agent := server.NewAgent("rig", "--install-packages", "--expose", driver)
	pretendGPU(t, agent)
	agent.Env[0] += ":" + os.Getenv("PATH")
	agent.Env = append(agent.Env, "LD_LIBRARY_PATH="+driver)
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

func TestAPermalinkRunsHereOnItsReportsVersions(t *testing.T) {
	testbed.NeedSandbox(t)
	mirror := packagetest.NewMirror(t)
	publish := func(version, says string) {
		files := map[string]string{"bin/tool": "#!/bin/sh\necho " + says + "\n"}
		mirror.Add(packagetest.Package{Name: "tool", Version: version, Files: files})
	}
	publish("1", "wrong")
	server := testbed.StartServer(t, "--install-packages")
	report := server.Submit(`packages = ["tool"]
run = "tool"
symptom.output = "wrong"
params.n = { default = 1, min = 1, max = 2 }`)
	server.Await(report.Runs[0].ID)
	publish("2", "right")

	if got := gpurepro(t, "run", report.URL, "--expect", "unsupported"); got.status != 0 {
		t.Errorf("without consent: %s", got)
	}
	if got := gpurepro(t, "run", report.URL, "--install-packages", "--expect", "reproduced"); got.status != 0 {
		t.Error(got)
	}
	swept := sweepJSON(t, report.URL, "--install-packages", "--param", "n")
	if swept.Conclusion != "The bug shows with every point from n = 1 to 2" {
		t.Errorf("got %+v", swept)
	}
}
