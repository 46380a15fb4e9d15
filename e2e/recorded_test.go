package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/store"
)

const releasedURL = "https://repro.example.org"

// A released is what one release said, beside its database and its saved result.
type released struct {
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

func eachRelease(t *testing.T, test func(t *testing.T, r released, unpack func(name string) (folder string))) {
	folders := check(filepath.Glob(testbed.Path(t, "testdata/releases/*")))
	if len(folders) == 0 {
		t.Fatal("there is no release to test against")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			var r released
			check(0, json.Unmarshal(check(os.ReadFile(filepath.Join(folder, "said.json"))), &r))
			test(t, r, func(name string) string {
				packed := bytes.NewReader(check(os.ReadFile(filepath.Join(folder, name+".gz"))))
				return folderOf(t, name, string(check(io.ReadAll(check(gzip.NewReader(packed))))))
			})
		})
	}
}

// keeps reports whether today's JSON has all that the old had. Objects may have gained fields.
func keeps(today, old []byte) bool {
	var a, b any
	return json.Unmarshal(today, &a) == nil && json.Unmarshal(old, &b) == nil && covers(a, b)
}

func covers(today, old any) bool {
	switch old := old.(type) {
	case map[string]any:
		fields, ok := today.(map[string]any)
		for name, value := range old {
			ok = ok && covers(fields[name], value)
		}
		return ok
	case []any:
		items, ok := today.([]any)
		for i, value := range old {
			ok = ok && len(items) == len(old) && covers(items[i], value)
		}
		return ok
	}
	return reflect.DeepEqual(today, old)
}

func TestAReleasedDatabaseOpensWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, r released, unpack func(string) string) {
		server := testbed.StartServerIn(t, unpack(store.FileName), "--local-agent=false", "--base-url", releasedURL)
		for path, old := range r.Answers {
			if reply := server.Do(http.MethodGet, path, nil).Want(old.Status, old.Text); old.JSON != nil && !keeps([]byte(reply.Body), old.JSON) {
				t.Errorf("%s answers\n%.3000s\nand answered\n%.3000s", path, reply.Body, old.JSON)
			}
		}
		testbed.NewProcess(t, testbed.Binary(t), "agent", "--server", server.URL, "--token", r.AgentToken, "--state", t.TempDir()).Start().WaitOutput("msg=connected")
		server.As(r.ManageToken).Do(http.MethodDelete, "/api/v1/reports/"+r.Managed, nil).Want(http.StatusNoContent)
	})
}

func TestAReleasedResultIsJudgedAsItWas(t *testing.T) {
	server := testbed.StartServer(t, "--local-agent=false")
	eachRelease(t, func(t *testing.T, r released, unpack func(string) string) {
		got := gpurepro(t, "submit", filepath.Join(unpack("result.json"), "result.json"), "--server", server.URL, "--token", server.Token, "--wait", "--json")
		if !keeps([]byte(got.stdout), r.Result) {
			t.Errorf("got %s\nwant %s", got, r.Result)
		}
	})
}
