package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/sweep"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func awaitSweep(t *testing.T, api testbed.API, id string, until func(sweep.Result) bool) (got sweep.Result) {
	t.Helper()
	testbed.Eventually(t, "the sweep has come far enough", func() bool {
		got = testbed.Decode[sweep.Result](api.Get("/api/v1/sweeps/" + id + "?wait=20ms"))
		return got.State.Ended() || until(got)
	})
	return got
}

func requestSweep(api testbed.API, reportID, request string) string {
	reply := api.Post("/api/v1/reports/"+reportID+"/sweeps", request).Want(http.StatusCreated)
	return testbed.Decode[sweep.Result](reply).ID
}

func hasEnded(got sweep.Result) bool { return got.State.Ended() }

func TestASweepOutlivesItsServerAndItsAgent(t *testing.T) {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	agent := server.StartAgent("lent", "--accept", "approved")
	report := server.Submit(`
run = """sleep 0.1
case $n in 2) echo 'ImportError: old' >&2; exit 1;; 4|8) echo 'ValueError: the bug' >&2; exit 1;; esac"""
repeat = 2
symptom.exit = "nonzero"
params.n = { default = 4, min = 1, max = 16 }`)
	id := requestSweep(server.API, report.ID, `{"param": "n"}`)

	awaitSweep(t, server.API, id, func(got sweep.Result) bool { return got.Points[1].Run != "" })
	server.Kill()
	server.Start()
	awaitSweep(t, server.API, id, func(got sweep.Result) bool { return got.Points[3].Run != "" })
	agent.Kill()
	agent.Start()

	got := awaitSweep(t, server.API, id, hasEnded)
	if got.State != repro.Finished || got.Conclusion != "Broke between n = 1 and 4, fixed at 16" {
		t.Errorf("got %+v", got)
	}
}

func TestAnAgentSweepsTheReleasesOfItsOwnersMirror(t *testing.T) {
	testbed.NeedSandbox(t)
	packagetest.NeedMicromamba(t)
	server := testbed.StartServer(t, "--local-agent=false") // It starts first, and so knows no mirror.
	release := func(version, prints string, depends ...string) packagetest.Package {
		files := map[string]string{"bin/tool": "#!/bin/sh\necho " + prints}
		return packagetest.Package{Name: "tool", Version: version, Files: files, Depends: depends}
	}
	packagetest.NewMirror(t).Add(
		release("1.4.0", "wrong"), release("1.4.1", "right"), release("1.4.2", "wrong", "missing"),
		release("1.9.0", "wrong", "missing"), release("1.10.0", "wrong", "helper"), release("2.0.0rc1", "right"),
		packagetest.Package{Name: "helper", Version: "3"},
	)
	server.StartAgent("lent", "--accept", "approved", "--install-packages")
	report := server.Submit("packages = ['tool=1.10']\nrun = 'tool'\nrepeat = 2\nsymptom.output = 'wrong'")

	got := awaitSweep(t, server.API, requestSweep(server.API, report.ID, `{"package": "tool"}`), hasEnded)
	if got.Conclusion != "Broke between tool 1.4.1 and 1.10.0" || got.Points[1].Verdict != repro.Unsupported ||
		fmt.Sprint(got.Changes[0].Packages) != "[{helper  3}]" {
		t.Errorf("got %+v", got)
	}
	got = awaitSweep(t, server.API, requestSweep(server.API, report.ID, `{"package": "missing"}`), hasEnded)
	if got.State != repro.Errored || !strings.Contains(got.Reason, "missing has no release") {
		t.Errorf("over a package that does not exist: %+v", got)
	}
}
