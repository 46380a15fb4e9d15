package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/wire"
)

func dialLink(server, token string) *websocket.Conn {
	address := "ws" + strings.TrimPrefix(server, "http") + wire.Path
	ws, _, err := websocket.DefaultDialer.Dial(address, http.Header{"Authorization": {"Bearer " + token}})
	check(0, err)
	ws.SetReadDeadline(time.Now().Add(testbed.Patience))
	return ws
}

func TestARecordedAgentWorksWithTodaysServer(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording, _ func(string) string) {
		server := testbed.StartServer(t, "--local-agent=false")
		run := server.SubmitFiles(r.Files).Runs[0].ID
		_, token := server.Register("old")
		ws := dialLink(server.URL, token)
		defer ws.Close()
		for _, turn := range r.Conversation {
			if turn.Agent != nil {
				message := bytes.ReplaceAll(turn.Agent, []byte(r.Run), []byte(run))
				check(0, ws.WriteMessage(websocket.TextMessage, message))
			}
			for heard := turn.Server == nil; !heard; {
				_, message, err := ws.ReadMessage()
				if err != nil {
					t.Fatalf("%v while waiting for %s", err, turn.Server)
				}
				heard = keeps(bytes.ReplaceAll(message, []byte(run), []byte(r.Run)), turn.Server)
			}
		}
		if got := server.Await(run); got.Verdict != repro.Reproduced {
			t.Errorf("got %+v", got)
		}
	})
}

// linkServer hands over the socket of the first agent that connects.
func linkServer(t *testing.T) (address string, accept func() *websocket.Conn) {
	links := make(chan *websocket.Conn, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			links <- ws
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() *websocket.Conn {
		ws := <-links
		t.Cleanup(func() { ws.Close() })
		ws.SetReadDeadline(time.Now().Add(testbed.Patience))
		return ws
	}
}

func TestTodaysAgentWorksWithARecordedServer(t *testing.T) {
	testbed.NeedSandbox(t)
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	eachRecording(t, func(t *testing.T, r recording, _ func(string) string) {
		address, accept := linkServer(t)
		testbed.NewProcess(t, testbed.Binary(t), "agent",
			"--server", address, "--token", "any", "--state", t.TempDir(), "--accept", "approved").Start()
		ws, saved := accept(), repro.Saved{Format: 1, Files: r.Files}
		var first wire.FromAgent
		check(0, ws.ReadJSON(&first))
		for _, turn := range r.Conversation {
			var old map[string]any
			if json.Unmarshal(turn.Server, &old) == nil && (old["welcome"] != nil || old["offer"] != nil) {
				if offer, ok := old["offer"].(map[string]any); ok {
					offer["seat"] = first.Hello.Status.Seats[0].ID
				}
				check(0, ws.WriteJSON(old))
			}
		}
		for len(saved.Events) == 0 || saved.Events[len(saved.Events)-1].Finish == nil {
			var message struct {
				Answer struct{ Decline string }
				Batch  struct{ Events []repro.Event }
			}
			if err := ws.ReadJSON(&message); err != nil || message.Answer.Decline != "" {
				t.Fatal(err, message.Answer.Decline)
			}
			saved.Events = append(saved.Events, message.Batch.Events...)
			if len(message.Batch.Events) > 0 {
				check(0, ws.WriteJSON(map[string]any{"ack": map[string]any{"run": r.Run, "seq": len(saved.Events)}}))
			}
		}
		if got := check(saved.Record()).Result(); got.Verdict != repro.Reproduced {
			t.Errorf("got %+v", got)
		}
	})
}
