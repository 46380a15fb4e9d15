package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gorilla/websocket"

	"gpurepro/internal/testbed"
	"gpurepro/store"
)

var recordInto = flag.String("release.record", "", "a new folder for the fixtures, from the repository's root")

func TestRecordRelease(t *testing.T) {
	if *recordInto == "" {
		t.Skip("this records fixtures, and only with -release.record")
	}
	folder := testbed.Path(t, *recordInto)
	check(0, os.Mkdir(folder, 0o755))
	keep := func(name string, content []byte) {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		check(packer.Write(content))
		check(0, packer.Close())
		check(0, os.WriteFile(filepath.Join(folder, name+".gz"), packed.Bytes(), 0o644))
	}
	server := testbed.StartServer(t, "--local-agent=false", "--base-url", releasedURL)
	r := recording{Files: everyKeyFiles()}
	own := server.SubmitFiles(r.Files)
	r.Run = own.Runs[0].ID
	r.AgentToken, r.Conversation = overhearOneRun(t, server)

	searches := recordSearches(t, server)

	saved := saveCrash(t)
	keep("result.json", saved)
	uploaded := testbed.Decode[testbed.Report](server.Post("/api/v1/uploads", string(saved)).Want(http.StatusCreated))
	r.Result = judgement(check(json.Marshal(uploaded.Runs[0].Result)))

	cancelled, deleted := server.As("").Submit(printsBoom), server.SubmitPreset("fork-blas")
	r.Managed, r.ManageToken = cancelled.ID, cancelled.ManageToken
	server.Post("/api/v1/runs/"+cancelled.Runs[0].ID+"/cancel", nil).Want(http.StatusOK)
	server.Do(http.MethodDelete, "/api/v1/reports/"+deleted.ID, nil).Want(http.StatusNoContent)
	r.Answers = map[string]answered{
		"/r/" + deleted.ID:                   {Status: http.StatusGone},
		"/search?q=wrong&verdict=reproduced": {Status: http.StatusOK, Text: own.ID},
		"/api/v1/runs/" + r.Run + "/log":     {Status: http.StatusOK, Text: server.Log(r.Run)},
		"/r/" + uploaded.ID + "/card.png":    {Status: http.StatusOK},
	}
	maps.Copy(r.Answers, searches)
	for _, report := range []testbed.Report{own, uploaded, cancelled} {
		for _, path := range []string{"/api/v1/reports/" + report.ID, "/api/v1/reports/" + report.ID + "/source"} {
			r.Answers[path] = answered{Status: http.StatusOK, JSON: []byte(server.Get(path).Body)}
		}
		for _, path := range []string{"/r/" + report.ID, "/r/" + report.ID + "/runs/" + report.Runs[0].ID} {
			r.Answers[path] = answered{Status: http.StatusOK, Text: report.Title}
		}
	}
	server.Stop()
	keep(store.FileName, check(os.ReadFile(filepath.Join(server.Data, store.FileName))))
	check(0, os.WriteFile(filepath.Join(folder, "said.json"), check(json.Marshal(r)), 0o644))
}

// overhearOneRun stands between the server and an agent that takes one run.
func overhearOneRun(t *testing.T, server *testbed.Server) (token string, conversation []said) {
	address, accept := linkServer(t)
	agent := server.NewAgent("box", "--server", address, "--accept", "approved", "--once")
	agent.Start()
	near, far := accept(), dialLink(server.URL, agent.Token)
	var mu sync.Mutex
	var relays sync.WaitGroup
	relay := func(from, to *websocket.Conn, turn func([]byte) said) {
		defer to.Close()
		for _, message, err := from.ReadMessage(); err == nil; _, message, err = from.ReadMessage() {
			mu.Lock()
			conversation = append(conversation, turn(message))
			mu.Unlock()
			_ = to.WriteMessage(websocket.TextMessage, message)
		}
	}
	relays.Go(func() { relay(near, far, func(m []byte) said { return said{Agent: m} }) })
	relays.Go(func() { relay(far, near, func(m []byte) said { return said{Server: m} }) })
	relays.Wait()
	return agent.Token, conversation
}
