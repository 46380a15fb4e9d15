package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func (s *site) view(report testbed.Report, after int64) *websocket.Conn {
	s.t.Helper()
	ws, _, err := s.dial(fmt.Sprintf("/r/%s/runs/%s/live?after=%d", report.ID, report.Runs[0].ID, after),
		testbed.AdminToken)
	if err != nil {
		s.t.Fatal(err)
	}
	return ws
}

// readUntil returns all that a viewer gets, up to the message that has the text.
func readUntil(t testing.TB, ws *websocket.Conn, text string) string {
	t.Helper()
	var seen strings.Builder
	for ws.SetReadDeadline(time.Now().Add(testbed.Patience)); ; {
		_, message, err := ws.ReadMessage()
		if err != nil {
			t.Fatalf("%v before %q, after:\n%.2000s", err, text, seen.String())
		}
		if seen.Write(message); strings.Contains(string(message), text) {
			return seen.String()
		}
	}
}

func TestAViewerGetsWhatCameAfterItsPage(t *testing.T) {
	s := newSite(t)
	report := s.Submit(oneLine)
	early := s.view(report, 0)
	readUntil(t, early, "None is connected")

	p := s.connect("box", plainMachine)
	run, events := p.take("a line of its own")
	p.report(run, events[:3]...)
	readUntil(t, early, "a line of its own")
	readUntil(t, s.view(report, 0), "a line of its own")
	upToDate := s.view(report, 3)
	seen := readUntil(t, upToDate, "patches")

	p.report(run, events[3:]...)
	readUntil(t, early, "reload")
	if seen += readUntil(t, upToDate, "reload"); strings.Contains(seen, "step-1-lines") {
		t.Errorf("a line that the page had was sent again:\n%s", seen)
	}
}

func TestAViewerThatReadsNothingHoldsUpNobody(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit(oneLine)
	run, events := p.take("boom")
	stalled, attentive := s.view(report, 0), s.view(report, 0)
	p.report(run, events[:2]...)
	seq := p.acknowledged(run)
	const batches, lines = 300, 100 // far more than the sockets' buffers hold
	for i := range batches {
		seq++
		marker := fmt.Sprintf("batch %d.", i)
		text := strings.Repeat(strings.Repeat("<", 200)+"\n", lines-1) + marker + "\n"
		p.report(run, repro.Event{Seq: seq, Step: 1, Output: &repro.Output{Line: i*lines + 1, Text: []byte(text)}})
		p.acknowledged(run)
		readUntil(t, attentive, marker)
	}
	for _, e := range events[3:] {
		seq++
		e.Seq = seq
		p.report(run, e)
	}
	if got := s.Await(run); got.Verdict != repro.Reproduced {
		t.Errorf("got %+v", got)
	}
	readUntil(t, attentive, "reload")
	stalled.Close()
	readUntil(t, s.view(report, 2), "reload")
}

func TestOneAddressMayOpenOnlySoManyLivePages(t *testing.T) {
	s := newSite(t, func(c *Config) { c.MaxViewers = 1 })
	report := s.Submit(oneLine)
	path := "/r/" + report.ID + "/runs/" + report.Runs[0].ID + "/live"
	s.Do(http.MethodGet, path, nil).Want(http.StatusBadRequest, "takes a websocket")
	first := s.view(report, 0)
	s.Do(http.MethodGet, path, nil).Want(http.StatusTooManyRequests, "1 live pages")
	s.Get("/metrics").Want(http.StatusOK, "gpurepro_live_viewers 1", `gpurepro_open_runs{state="queued"} 1`)
	first.Close()
	testbed.Eventually(t, "the viewer was no longer counted", func() bool { return s.server.quota.Viewers() == 0 })
}

// talkative is a report whose run goes on with 12 MiB of log, up to the event that it returns.
func (s *site) talkative() (testbed.Report, int64) {
	const batches, lines = 48, 4096
	p := s.connect("box", plainMachine)
	report := s.Submit(oneLine)
	run, events := p.take("boom")
	p.report(run, events[:2]...)
	seq := p.acknowledged(run)
	for i := range batches {
		text := strings.Repeat(strings.Repeat("x", 63)+"\n", lines)
		p.report(run, repro.Event{Seq: seq + 1, Step: 1, Output: &repro.Output{Line: i*lines + 1, Text: []byte(text)}})
		seq = p.acknowledged(run)
	}
	return report, seq
}
