package web

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/repro/wire"
)

var (
	plainMachine = repro.Machine{Arch: "x86_64", Sandboxed: true}
	gpuMachine   = repro.Machine{
		GPU: "Test GPU", Driver: "580.1", Toolkit: "13.0.88", Capability: "9.0", GPUs: 1,
		Arch: "x86_64", Sandboxed: true,
	}
)

// A peer speaks the agent protocol message by message, so that a test can also have it misbehave.
type peer struct {
	t         testing.TB
	site      *site
	id, token string
	hello     wire.Hello
	ws        *websocket.Conn
	unread    []wire.FromServer
}

func (s *site) newPeer(name string, machine repro.Machine) *peer {
	p := &peer{t: s.t, site: s, hello: wire.Hello{
		Version: wire.Version, Instance: "one", Accept: wire.AcceptApproved,
		Status: wire.Status{Seats: []wire.Seat{{ID: "0", Machine: machine}}},
	}}
	for _, preset := range presets.All() {
		p.hello.Presets = append(p.hello.Presets, preset.Hash)
	}
	p.id, p.token = s.Register(name)
	return p
}

func (s *site) connect(name string, machine repro.Machine) *peer {
	s.t.Helper()
	p := s.newPeer(name, machine)
	p.greet()
	return p
}

func (s *site) dial(path, token string) (*websocket.Conn, *http.Response, error) {
	address := "ws" + strings.TrimPrefix(s.URL, "http") + path
	ws, response, err := websocket.DefaultDialer.Dial(address, http.Header{"Authorization": {"Bearer " + token}})
	if err == nil {
		s.t.Cleanup(func() { ws.Close() })
	}
	return ws, response, err
}

func (p *peer) open() {
	p.t.Helper()
	var err error
	p.ws, _, err = p.site.dial(wire.Path, p.token)
	if err != nil {
		p.t.Fatal(err)
	}
	p.unread = nil
	p.send(wire.FromAgent{Hello: &p.hello})
}

func (p *peer) greet() wire.Welcome {
	p.t.Helper()
	p.open()
	welcome := p.next(func(m wire.FromServer) bool { return m.Welcome != nil }).Welcome
	p.site.WaitOnline(p.id, true)
	return *welcome
}

func (p *peer) send(message any) {
	p.t.Helper()
	if err := p.ws.WriteJSON(message); err != nil {
		p.t.Fatal(err)
	}
}

// next returns the first message of the wanted kind, and keeps the others for later.
func (p *peer) next(wanted func(wire.FromServer) bool) wire.FromServer {
	p.t.Helper()
	p.ws.SetReadDeadline(time.Now().Add(testbed.Patience))
	for i := 0; ; i++ {
		if i == len(p.unread) {
			p.unread = append(p.unread, wire.FromServer{})
			if err := p.ws.ReadJSON(&p.unread[i]); err != nil {
				p.t.Fatalf("the link ended: %v", err)
			}
		}
		if found := p.unread[i]; wanted(found) {
			p.unread[i] = wire.FromServer{}
			return found
		}
	}
}

func (p *peer) offer() wire.Offer {
	p.t.Helper()
	return *p.next(func(m wire.FromServer) bool { return m.Offer != nil }).Offer
}

func (p *peer) decline(run, reason string) {
	p.t.Helper()
	p.send(wire.FromAgent{Answer: &wire.Answer{Run: run, Decline: reason}})
}

func (p *peer) refusal() string {
	p.t.Helper()
	return p.next(func(m wire.FromServer) bool { return m.Refuse != "" }).Refuse
}

func (p *peer) released(run string) {
	p.t.Helper()
	p.next(func(m wire.FromServer) bool { return m.Release == run })
}

func (p *peer) acknowledged(run string) int64 {
	p.t.Helper()
	return p.next(func(m wire.FromServer) bool { return m.Ack != nil && m.Ack.Run == run }).Ack.Seq
}

func (p *peer) waitClosed() {
	p.t.Helper()
	p.ws.SetReadDeadline(time.Now().Add(testbed.Patience))
	for {
		if _, _, err := p.ws.ReadMessage(); err != nil {
			if strings.Contains(err.Error(), "timeout") {
				p.t.Fatal("the link stayed open")
			}
			return
		}
	}
}

func (p *peer) status(unavailable string) *wire.Status {
	seat := p.hello.Status.Seats[0]
	seat.Unavailable = unavailable
	return &wire.Status{Seats: []wire.Seat{seat}}
}

// take accepts the next offer, and returns the events of a run in which the bug cases print the line.
func (p *peer) take(line string) (run string, events []repro.Event) {
	p.t.Helper()
	offer := p.offer()
	p.send(wire.FromAgent{Answer: &wire.Answer{Run: offer.Run}, Status: p.status("is busy with another run")})
	p.site.WaitReason(offer.Run, "Running")
	script := reprotest.Script{
		Repro: must(repro.Load(offer.Files)), Machine: p.hello.Status.Seats[0].Machine,
		Attempts: map[string][]reprotest.Attempt{},
	}
	for _, c := range script.Repro.Cases {
		if c.Role == repro.Bug {
			script.Attempts[c.Name] = reprotest.Prints(line)
		}
	}
	return offer.Run, script.Events()
}

func (p *peer) report(run string, events ...repro.Event) {
	p.t.Helper()
	batch := wire.Batch{Run: run}
	for _, e := range events {
		batch.Events = append(batch.Events, json.RawMessage(must(json.Marshal(e))))
	}
	p.send(wire.FromAgent{Batch: &batch})
}

// finish takes the next run to its end, and is free again.
func (p *peer) finish(line string) string {
	p.t.Helper()
	run, events := p.take(line)
	p.report(run, events...)
	p.released(run)
	p.send(wire.FromAgent{Status: p.status("")})
	return run
}
