package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// crashingManifest uses keys that came after release 1. Its run leaves a stack and an artifact.
const crashingManifest = `title = "A large size crashes"
build = "cc -g main.c -o main"
run = "echo kept >note.txt; exec ./main $size"
repeat = 5
warm = true
artifacts = ["*.txt"]
symptom.any = [{ crash = true }, { hang = true }]
params.size = { default = 4, min = 1, max = 4 }
`

const crashingProgram = `#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int *nowhere = NULL;
  puts("starting");
  if (atoi(argv[1]) > 1) *nowhere = 1;
  return 0;
}
`

// saveCrash returns a saved result in today's format.
func saveCrash(t *testing.T) []byte {
	saved := filepath.Join(t.TempDir(), "result.json")
	folder := folderOf(t, repro.ManifestName, crashingManifest, "main.c", crashingProgram)
	succeed(t, testbed.Binary(t), "run", folder, "--out", saved, "--expect", "reproduced")
	return check(os.ReadFile(saved))
}

// recordSearches takes a bug through a sweep, a shrink and a fix, and returns what the server says of those.
func recordSearches(t *testing.T, server *testbed.Server) map[string]answered {
	agent := server.StartAgent("searcher", "--accept", "approved")
	defer agent.Stop()
	bug := server.Submit(crashingManifest, "main.c", crashingProgram)
	shown := server.Await(bug.Runs[0].ID)
	swept := awaitSweep(t, server.API, requestSweep(server.API, bug.ID, `{"param": "size"}`), hasEnded)
	search := server.Await(server.Shrink(shown.ID, "1m"))
	smaller := server.Await(server.Report(search.Shrink.Report).Runs[0].ID)

	mended := strings.Replace(crashingProgram, "= NULL", "= &argc", 1)
	files := repro.Files{repro.ManifestName: []byte(crashingManifest), "main.c": []byte(mended)}
	reply := server.Post("/api/v1/reports?parent="+bug.ID, map[string]any{"files": files})
	fix := testbed.Decode[testbed.Report](reply.Want(http.StatusCreated))
	server.Get("/api/v1/reports/"+fix.ID+"/fork?wait=1m").Want(http.StatusOK, `"outcome":"fix"`)

	answers := map[string]answered{
		"/r/" + bug.ID:                {Status: http.StatusOK, Text: swept.Conclusion},
		"/r/" + fix.ID + "/fix.patch": {Status: http.StatusOK, Text: "+  int *nowhere = &argc;"},
	}
	for _, path := range []string{
		"runs/" + shown.ID, "runs/" + shown.ID + "/artifacts", "runs/" + search.ID, "runs/" + smaller.ID,
		"sweeps/" + swept.ID, "reports/" + smaller.Report + "/source", "reports/" + fix.ID + "/fork",
	} {
		answers["/api/v1/"+path] = answered{Status: http.StatusOK, JSON: []byte(server.Get("/api/v1/" + path).Body)}
	}
	return answers
}
