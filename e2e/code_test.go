package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/listing"
	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func startOwnCodeFleet(t *testing.T) *testbed.Server {
	testbed.NeedSandbox(t)
	server := testbed.StartServer(t, "--local-agent=false")
	server.StartAgent("rig", "--accept", "approved")
	return server
}

func TestArtifactsPassThroughAnAgentAndAServer(t *testing.T) {
	server := startOwnCodeFleet(t)
	// The file takes several events.
	run := server.Await(server.Submit("artifacts = ['*.txt']\nrun = 'seq 200000 >count.txt; : >other'").Runs[0].ID)
	type list struct{ Artifacts []struct{ Name, URL string } }
	kept := testbed.Decode[list](server.Get("/api/v1/runs/" + run.ID + "/artifacts")).Artifacts
	if len(kept) != 1 || kept[0].Name != "count.txt" {
		t.Fatalf("the run kept %+v: %q", kept, run.Notes)
	}
	lines := strings.Fields(server.Get(strings.TrimPrefix(kept[0].URL, server.URL)).Body)
	if len(lines) != 200000 || lines[123455] != "123456" {
		t.Errorf("the artifact has %d lines", len(lines))
	}
}

func TestGeneratedCodeOfTwoCasesIsComparedWithNoGPU(t *testing.T) {
	testbed.Need(t, "nvcc", "cuobjdump", "nvdisasm")
	server := startOwnCodeFleet(t)
	const manifest = `symptom = { build_error = "never" }
[[case]]
name = "fused"
build = "nvcc -arch=sm_80 -c main.cu"
[[case]]
name = "apart"
role = "control"
build = "nvcc -arch=sm_80 --fmad=false -c main.cu"`
	source := string(check(os.ReadFile(testbed.Path(t, "e2e/testdata/fused/main.cu"))))
	run := server.Await(server.Submit(manifest, "main.cu", source).Runs[0].ID)
	if run.Verdict != repro.NotReproduced || len(run.Code) != 2 {
		t.Fatalf("the run is %s, with %+v: %q", run.Verdict, run.Code, run.Notes)
	}
	api := "/api/v1/runs/" + run.ID
	server.Get(api+"/code.txt?case=fused&against_case=apart").Want(http.StatusOK, "\n-    FFMA ", "\n+    FMUL ")
	server.Get(api+"/code.txt?case=fused&form=ptx").Want(http.StatusOK, "// main.cu:6\n", ".entry _Z8residualPfff")
}

func TestASavedResultLosesItsGeneratedCodeOnlyToAnOlderServer(t *testing.T) {
	saved := reprotest.WithCode(t, "residual()")
	name := filepath.Join(t.TempDir(), "result.json")
	file := check(os.Create(name))
	defer file.Close()
	orFail(t, saved.Write(file))
	upload := func(t *testing.T, program string) (*testbed.Server, testbed.Run) {
		server := testbed.StartServerWith(t, program, t.TempDir(), "--local-agent=false")
		link := succeed(t, testbed.Binary(t), "submit", "--server", server.URL, "--token", server.Token, name).stdout
		return server, server.Report(filepath.Base(strings.TrimSpace(link))).Runs[0]
	}
	server, run := upload(t, testbed.Binary(t))
	found := testbed.Decode[listing.Listing](server.Get("/api/v1/runs/" + run.ID + "/code"))
	if len(found.Kernels) != 2 {
		t.Errorf("today's server has %+v", found)
	}
	testbed.EachRelease(t, func(t *testing.T, release testbed.Release) {
		if _, run := upload(t, release.Binary(t)); run.Verdict != repro.Reproduced {
			t.Errorf("the verdict is %q: %s", run.Verdict, run.Reason)
		}
	})
}
