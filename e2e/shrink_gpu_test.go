package e2e

import (
	"flag"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

var gpuShrinkTime = flag.Duration("shrink.time", repro.DefaultShrinkTime,
	"how long each search of TestShrinkingOnAGPU may take")

func TestShrinkingOnAGPU(t *testing.T) {
	flags := gpuAgentFlags(t, "--share-gpu")
	for _, folder := range []string{"cuda", "pytorch"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			if _, err := pyTorchFolders(); err != nil && folder == "pytorch" {
				t.Skip("PyTorch is not installed")
			}
			server := testbed.StartServer(t, "--local-agent=false")
			server.StartAgent("gpu", flags...)
			shown := runFolderOnGPU(t, server, "e2e/testdata/shrink-gpu/"+folder)
			search := followSearch(t, server, server.Shrink(shown.ID, gpuShrinkTime.String()))
			found := search.Shrink
			if found == nil || found.Report == "" {
				t.Fatalf("the search is %s: %s %q %+v\n%s",
					search.State, search.Reason, search.Notes, found, server.Log(search.ID))
			}
			source := server.Get("/api/v1/reports/" + found.Report + "/source")
			for name, content := range testbed.Decode[struct{ Files repro.Files }](source).Files {
				if name != repro.ManifestName {
					t.Logf("%s:\n%s", name, content)
				}
			}
			if found.StartLines < 300 || found.Lines >= 50 || !found.Confirmed {
				t.Errorf("the search ended with %+v, and the notes %q", *found, search.Notes)
			}
			t.Log(awaitOnGPU(t, server, server.Report(found.Report).Runs[0].ID).Reason)
		})
	}
}

// followSearch logs a search's progress until its run ends. The server's own time limit bounds the wait.
func followSearch(t *testing.T, server *testbed.Server, id string) testbed.Run {
	for began := time.Now(); ; {
		run := testbed.Decode[testbed.Run](server.Get("/api/v1/runs/" + id + "?wait=10s"))
		if strings.HasPrefix(run.Reason, "Waiting for") {
			t.Fatal(run.Reason)
		}
		if p := run.Shrink; p != nil {
			t.Logf("%s: %d of %d lines, after %d candidates. %s",
				time.Since(began).Round(time.Second), p.Lines, p.StartLines, p.Tried, p.Reason)
		}
		if run.State.Ended() {
			return run
		}
	}
}
