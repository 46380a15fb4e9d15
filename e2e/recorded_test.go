package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
)

const releasedURL = "https://repro.example.org"

// A recording is a release's said.json: what its server and its agent said when the other fixtures were made.
type recording struct {
	AgentToken, ManageToken, Managed string
	Answers                          map[string]answered // by path
	Result                           json.RawMessage     // of the saved result
	Files                            repro.Files         // that the conversation is about
	Run                              string
	Conversation                     []said
}

type answered struct {
	Status int
	JSON   json.RawMessage `json:",omitempty"`
	Text   string          `json:",omitempty"` // that the reply contains
}

type said struct {
	Agent  json.RawMessage `json:",omitempty"`
	Server json.RawMessage `json:",omitempty"`
}

// eachRecording runs the test with the files that were recorded for each release.
func eachRecording(t *testing.T, test func(t *testing.T, r recording, unpack func(name string) (folder string))) {
	for _, release := range check(os.ReadDir(testbed.Path(t, "testdata/releases"))) {
		t.Run(release.Name(), func(t *testing.T) {
			folder := testbed.Path(t, "testdata/releases/"+release.Name())
			var r recording
			check(0, json.Unmarshal(check(os.ReadFile(filepath.Join(folder, "said.json"))), &r))
			test(t, r, func(name string) string {
				packed := bytes.NewReader(check(os.ReadFile(filepath.Join(folder, name+".gz"))))
				return folderOf(t, name, string(check(io.ReadAll(check(gzip.NewReader(packed))))))
			})
		})
	}
}

func TestARecordedDatabaseOpensWhole(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording, unpack func(string) string) {
		server := testbed.StartServerIn(t, unpack(store.FileName), "--local-agent=false", "--base-url", releasedURL)
		wantSameAnswers(t, server, r.Answers)
		testbed.NewProcess(t, testbed.Binary(t), "agent",
			"--server", server.URL, "--token", r.AgentToken, "--state", t.TempDir()).Start().WaitOutput("msg=connected")
		server.As(r.ManageToken).Do(http.MethodDelete, "/api/v1/reports/"+r.Managed, nil).Want(http.StatusNoContent)
	})
}

func TestARecordedResultIsJudgedAsItWas(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	eachRecording(t, func(t *testing.T, r recording, unpack func(string) string) {
		saved := filepath.Join(unpack("result.json"), "result.json")
		wantEveryFieldRead(t, saved)
		got := gpurepro(t, "submit", saved, "--server", server.URL, "--token", server.Token, "--wait", "--json")
		if !keeps([]byte(got.stdout), r.Result) {
			t.Errorf("got %s\nwant %s", got, r.Result)
		}
	})
}
