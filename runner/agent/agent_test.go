package agent

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/repro/wire"
	"gpurepro/runner"
)

// A scriptedServer says whatever the test tells it to.
type scriptedServer struct {
	t        *testing.T
	links    chan *websocket.Conn
	ws       *websocket.Conn
	hello    wire.Hello
	features []repro.Feature // that it lists
}

func startAgent(t *testing.T, accept wire.Accept, serverFeatures ...repro.Feature) *scriptedServer {
	s := &scriptedServer{t: t, links: make(chan *websocket.Conn, 8), features: serverFeatures}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			s.links <- ws
		}
	}))
	t.Cleanup(server.Close)
	machine, err := runner.New(t.Context(), runner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	config := Config{Server: server.URL, StateDir: t.TempDir(), Accept: accept}
	ended := make(chan error)
	go func() { ended <- Run(context.Background(), machine, config) }()
	t.Cleanup(func() {
		s.send(wire.FromServer{Refuse: "the test is over"})
		if err := <-ended; !strings.Contains(err.Error(), "the test is over") {
			t.Error(err)
		}
	})
	s.welcome(nil)
	return s
}

func (s *scriptedServer) welcome(resume map[string]int64) {
	s.ws = <-s.links
	s.hello = *s.next(func(m wire.FromAgent) bool { return m.Hello != nil }).Hello
	s.send(wire.FromServer{Welcome: &wire.Welcome{
		Version: wire.Version, Features: s.features, Heartbeat: time.Minute, Silence: time.Hour, Resume: resume,
	}})
}

func (s *scriptedServer) send(message wire.FromServer) {
	if err := s.ws.WriteJSON(message); err != nil {
		s.t.Fatal(err)
	}
}

func (s *scriptedServer) next(wanted func(wire.FromAgent) bool) wire.FromAgent {
	for s.ws.SetReadDeadline(time.Now().Add(testbed.Patience)); ; {
		var message wire.FromAgent
		if err := s.ws.ReadJSON(&message); err != nil {
			s.t.Fatal(err)
		}
		if wanted(message) {
			return message
		}
	}
}

func (s *scriptedServer) offer(files repro.Files, change func(*wire.Offer)) wire.Answer {
	offer := wire.Offer{Run: "run", Seat: s.hello.Status.Seats[0].ID, Files: files, Limits: repro.DefaultLimits()}
	change(&offer)
	s.send(wire.FromServer{Offer: &offer})
	return *s.next(func(m wire.FromAgent) bool { return m.Answer != nil }).Answer
}

func (s *scriptedServer) batch() (events []repro.Event) {
	for _, text := range s.next(func(m wire.FromAgent) bool { return m.Batch != nil }).Batch.Events {
		events = append(events, repro.Event{})
		if err := json.Unmarshal(text, &events[len(events)-1]); err != nil {
			s.t.Fatal(err)
		}
	}
	return events
}

func TestTheAgentProtectsItsOwnerFromTheServer(t *testing.T) {
	s := startAgent(t, wire.AcceptPresets)
	preset, _ := presets.Named("opencl-init")
	manifest := string(preset.Files[repro.ManifestName])
	for name, test := range map[string]struct {
		change func(*wire.Offer)
		reason string
	}{
		"changed code": {
			change: func(o *wire.Offer) { o.Files["main.c"] = []byte("int main() {}") },
			reason: "accepts only presets",
		},
		"one more file": {
			change: func(o *wire.Offer) { o.Files["stdio.h"] = []byte("") },
			reason: "accepts only presets",
		},
		"a changed command": {
			change: func(o *wire.Offer) {
				o.Files[repro.ManifestName] = []byte(strings.Replace(manifest, "./main skip", "id", 1))
			},
			reason: "accepts only presets",
		},
		"a shrink, whose candidates are no preset": {
			change: func(o *wire.Offer) { o.Kind = repro.ShrinkRun },
			reason: "does not shrink",
		},
		"a bad value": {
			change: func(o *wire.Offer) { o.Values = repro.Values{"threshold": "$(id)"} },
			reason: "refuses the parameters",
		},
		"another variable": {
			change: func(o *wire.Offer) { o.Values = repro.Values{"LD_PRELOAD": "x"} },
			reason: "refuses the parameters",
		},
		"a path as the id": {
			change: func(o *wire.Offer) { o.Run = "../instance" },
			reason: "does not understand",
		},
		"an option as the toolkit": {
			change: func(o *wire.Offer) { o.Toolkit = "12.4 --channel x" },
			reason: "does not understand",
		},
		"a channel in a lock": {
			change: func(o *wire.Offer) { o.Locks = []repro.Lock{{Conda: []repro.Pin{{Name: "x::y", Version: "1"}}}} },
			reason: "refuses the report's lock",
		},
		"an unknown seat": {
			change: func(o *wire.Offer) { o.Seat = "other" },
			reason: "does not understand",
		},
		"raised limits": {
			change: func(o *wire.Offer) {
				o.Limits.AttemptTime, o.Files[repro.ManifestName] = time.Hour, []byte("timeout = '30m'\n"+manifest)
			},
			reason: "over the limit of 10m",
		},
	} {
		if answer := s.offer(maps.Clone(preset.Files), test.change); !strings.Contains(answer.Decline, test.reason) {
			t.Errorf("%s: answered %+v", name, answer)
		}
	}
}

func TestTheAgentResumesWhereTheServerSays(t *testing.T) {
	testbed.NeedSandbox(t)
	s := startAgent(t, wire.AcceptApproved)
	files := reprotest.Files(repro.ManifestName, "run = 'echo hello'")
	if answer := s.offer(files, func(*wire.Offer) {}); answer.Decline != "" {
		t.Fatal(answer.Decline)
	}
	if first := s.batch()[0]; first.Seq != 1 {
		t.Fatalf("the run begins with %+v", first)
	}

	s.ws.Close()
	s.welcome(map[string]int64{"run": 1})

	for last, finished := int64(1), false; !finished; {
		for _, e := range s.batch() {
			last++
			if e.Seq != last {
				t.Fatalf("event %d came where %d was due", e.Seq, last)
			}
			finished = e.Finish != nil
		}
		s.send(wire.FromServer{Ack: &wire.Ack{Run: "run", Seq: last}})
	}
}

func TestASpoolThatWasCutShortGivesItsWholeEventsAndThenALoss(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run")
	if err := os.WriteFile(path, []byte("{\"seq\":1}\n{\"seq\":2}\n{\"seq\":3,\"ou\x00\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	spool, err := recoverSpool(path)
	if err != nil {
		t.Fatal(err)
	}
	defer spool.remove()
	cursor := spool.cursor(1)
	if events, _ := cursor.next(t.Context()); len(events) != 1 || !strings.Contains(string(events[0]), "2") {
		t.Errorf("got %s", events)
	}
	if events, ending := cursor.next(t.Context()); len(events) > 0 || !ending.Lost {
		t.Errorf("got %s and %+v", events, ending)
	}
}
