package web

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/wire"
)

func TestEventsSentTwiceAreStoredOnce(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	s.Submit(oneLine)
	run, events := p.take("boom")
	p.report(run, events[:3]...)
	if last := p.acknowledged(run); last != 3 {
		t.Fatalf("acknowledged %d, want 3", last)
	}

	p.ws.Close()
	p.hello.Holding = []string{run}
	if resume := p.greet().Resume; resume[run] != 3 {
		t.Fatalf("told to resume at %v, want 3", resume)
	}
	p.report(run, events[1:]...)

	if got := s.Await(run); got.Verdict != repro.Reproduced {
		t.Errorf("got %+v", got)
	}
	if count := strings.Count(s.Log(run), "\nboom\n"); count != 1 {
		t.Errorf("the line is stored %d times", count)
	}
}

func TestBadEvidenceEndsOnlyItsOwnRunAndWithNoVerdict(t *testing.T) {
	renumbered := func(events ...repro.Event) []repro.Event {
		for i := range events {
			events[i].Seq = int64(i + 1)
		}
		return events
	}
	for name, test := range map[string]struct {
		spoil func([]repro.Event) []repro.Event
		cause string
	}{
		"a gap": {
			spoil: func(e []repro.Event) []repro.Event { return slices.Delete(e, 2, 3) },
			cause: "event 4 came where 3 was due",
		},
		"out of order": {
			spoil: func(e []repro.Event) []repro.Event { e[1], e[2] = e[2], e[1]; return e },
			cause: "event 3 came where 2 was due",
		},
		"no start": {
			spoil: func(e []repro.Event) []repro.Event { return renumbered(e[1:]...) },
			cause: "a run has one start",
		},
		"a skipped control": {
			spoil: func(e []repro.Event) []repro.Event { return renumbered(append(e[:5:5], e[len(e)-1])...) },
			cause: `case "control" has 0 of 1 attempts`,
		},
		"an unknown case": {
			spoil: func(e []repro.Event) []repro.Event { e[1].Begin.Case = "other"; return e },
			cause: `there is no case "other"`,
		},
		"too much output": {
			spoil: func(e []repro.Event) []repro.Event { e[2].Output.Text = make([]byte, 5000); return e },
			cause: "the log is over the limit",
		},
		"two things in one": {
			spoil: func(e []repro.Event) []repro.Event { e[2].Note = "and more"; return e },
			cause: "exactly one thing",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, func(c *Config) { c.Limits.Log = 4096 })
			honest := s.connect("honest", plainMachine)
			s.Submit(oneLine)
			honestRun, honestEvents := honest.take("boom")
			faulty := s.connect("faulty", plainMachine)
			s.Submit(oneLine)
			run, events := faulty.take("boom")

			faulty.report(run, test.spoil(events)...)
			honest.report(honestRun, honestEvents...)

			got := s.Await(run)
			if got.State != repro.Errored || got.Verdict != "" || !strings.Contains(got.Reason, test.cause) {
				t.Errorf("got %s %q: %s", got.State, got.Verdict, got.Reason)
			}
			if got := s.Await(honestRun); got.Verdict != repro.Reproduced {
				t.Errorf("the other run is %+v", got)
			}
		})
	}
}

func TestAnAgentWritesOnlyToTheRunThatItHolds(t *testing.T) {
	s := newSite(t)
	holder := s.connect("holder", plainMachine)
	s.Submit(oneLine)
	run, events := holder.take("fine")

	other := s.newPeer("other", plainMachine)
	other.hello.Holding = []string{run}
	if resume := other.greet().Resume; len(resume) > 0 {
		t.Errorf("another agent may resume %v", resume)
	}
	other.report(run, events...)
	other.released(run)
	other.send(wire.FromAgent{Abandon: &wire.Abandon{Run: run, Reason: "not mine"}})
	other.released(run)
	other.send(wire.FromAgent{Answer: &wire.Answer{Run: run}})
	other.waitClosed()

	if got := s.Run(run); got.State != repro.Running || s.Log(run) != "" {
		t.Fatalf("the run is %s with the log %q", got.State, s.Log(run))
	}
	holder.report(run, events...)
	if got := s.Await(run); got.Verdict != repro.NotReproduced {
		t.Errorf("got %+v", got)
	}
}

func TestAMalformedOrOversizedMessageCostsOnlyTheLink(t *testing.T) {
	for name, message := range map[string]string{
		"not JSON":   "{nonsense",
		"wrong type": `{"batch": 7}`,
		"oversized":  `{"batch": {"run": "` + strings.Repeat("x", wire.MaxAgentMessage) + `"}}`,
		"no seats":   `{"status": {"seats": []}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			p := s.connect("box", plainMachine)
			s.Submit(oneLine)
			run, events := p.take("boom")
			_ = p.ws.WriteMessage(websocket.TextMessage, []byte(message)) // the server may hang up in the middle
			p.waitClosed()

			p.hello.Holding = []string{run}
			p.greet()
			p.report(run, events...)
			if got := s.Await(run); got.Verdict != repro.Reproduced {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAnEventOfTheWrongShapeEndsTheRun(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	s.Submit(oneLine)
	run, _ := p.take("boom")
	p.send(wire.FromAgent{Batch: &wire.Batch{Run: run, Events: []json.RawMessage{[]byte(`{"seq": "one"}`)}}})
	if got := s.Await(run); got.State != repro.Errored || !strings.Contains(got.Reason, "malformed") {
		t.Errorf("got %+v", got)
	}
}

func TestAVersionMismatchSaysWhichSideToUpgrade(t *testing.T) {
	s := newSite(t)
	advice := map[int]string{wire.Version - 1: "upgrade the agent", wire.Version + 1: "upgrade the server"}
	for version, want := range advice {
		p := s.newPeer("box", plainMachine)
		p.hello.Version = version
		p.open()
		if got := p.refusal(); !strings.Contains(got, want) {
			t.Errorf("version %d: %q", version, got)
		}
	}
}

func TestRevokingDisconnectsAtOnce(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	s.Submit(oneLine)
	run, _ := p.take("boom")

	s.Do(http.MethodDelete, "/api/v1/agents/"+p.id, nil).Want(http.StatusNoContent)

	if got := p.refusal(); !strings.Contains(got, "revoked") {
		t.Errorf("refused with %q", got)
	}
	if got := s.Run(run); got.State != repro.Lost {
		t.Errorf("its run is %s", got.State)
	}
	for _, token := range []string{p.token, testbed.AdminToken, ""} {
		if _, response, err := s.dial(wire.Path, token); err == nil || response.StatusCode != http.StatusUnauthorized {
			t.Errorf("the token %q opened a link: %v", token, err)
		}
	}
}

func TestASilentAgentsRunIsLostAndRetriedOnce(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Heartbeat, c.LostAfter = 50*time.Millisecond, 4*time.Second })
	report := s.Submit(oneLine)
	var first string
	var late []repro.Event
	var p *peer
	for try := range 2 {
		p = s.connect("box", plainMachine)
		first, late = p.take("boom")
		p.report(first, late[:3]...)
		got := s.Await(first)
		if got.State != repro.Lost || got.Verdict != "" || strings.Contains(got.Reason, "once more") != (try == 0) {
			t.Fatalf("try %d: %+v", try, got)
		}
	}
	runs := s.Report(report.ID).Runs
	if len(runs) != 2 || runs[1].RetryOf != runs[0].ID {
		t.Fatalf("the runs are %+v", runs)
	}

	p.hello.Holding = []string{first}
	p.greet()
	p.report(first, late[3:]...)
	p.released(first)
	if got := s.Run(first); got.State != repro.Lost || !strings.Contains(s.Log(first), "boom") {
		t.Errorf("after its agent came back, the run is %s with the log %q", got.State, s.Log(first))
	}
}

func TestAnAgentThatForgotItsRunLosesItAtOnce(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	s.Submit(oneLine)
	run, _ := p.take("boom")
	p.greet()
	if got := s.Await(run); got.State != repro.Lost || !strings.Contains(got.Reason, "no memory") {
		t.Errorf("got %+v", got)
	}
}

func TestAnAgentsClockDoesNotMatter(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit(oneLine)
	run, events := p.take("boom")
	for i := range events {
		events[i].Time = time.Duration(len(events)-i) * 20 * 365 * 24 * time.Hour / 10
	}
	p.report(run, events...)
	got := testbed.Decode[struct {
		Verdict        repro.Verdict
		Started, Ended time.Time
	}](s.Get("/api/v1/runs/" + run + "?wait=1m"))
	if got.Verdict != repro.Reproduced || time.Since(got.Ended).Abs() > time.Hour || got.Ended.Before(got.Started) {
		t.Errorf("got %+v", got)
	}
	s.Get("/r/" + report.ID)
}

func TestCancellingOrDeletingStopsTheAgent(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	s.Submit(oneLine)
	run, events := p.take("boom")
	s.Post("/api/v1/runs/"+run+"/cancel", nil).Want(http.StatusOK, `"state":"cancelled"`)
	p.released(run)
	p.report(run, events...)
	p.released(run)
	s.Post("/api/v1/runs/"+run+"/cancel", nil).Want(http.StatusConflict, "already ended")
	if got := s.Run(run); got.Verdict != "" {
		t.Errorf("a cancelled run has the verdict %s", got.Verdict)
	}

	p.send(wire.FromAgent{Status: p.status("")})
	report := s.Submit(oneLine)
	run, _ = p.take("boom")
	s.Do(http.MethodDelete, "/api/v1/reports/"+report.ID, nil).Want(http.StatusNoContent)
	p.released(run)
}
