package views

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/web/internal/browsertest"
)

// A playedRun is a run whose events a test lets out one at a time.
type playedRun struct {
	code *repro.Repro

	mu     sync.Mutex
	events []repro.Event
	drops  int // how often every socket was told to close
}

func (r *playedRun) add(events ...repro.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range events {
		e.Seq = int64(len(r.events) + 1)
		e.Time = time.Duration(e.Seq) * time.Millisecond
		r.events = append(r.events, e)
	}
}

func (r *playedRun) dropSockets() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drops++
}

func (r *playedRun) state() ([]repro.Event, int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.events, r.drops
}

func (r *playedRun) pageAfter(events []repro.Event) ReportPage {
	record := &repro.Record{Repro: r.code}
	for _, e := range events {
		if err := record.Add(e); err != nil {
			panic(err)
		}
	}
	p := pageOf(record)
	p.Seq = int64(len(events))
	if len(events) == 0 {
		p.Run.State, p.Run.Reason = repro.Queued, "Every machine is busy."
	}
	return p
}

func (r *playedRun) page() ReportPage {
	events, _ := r.state()
	return r.pageAfter(events)
}

func (r *playedRun) socket(w http.ResponseWriter, request *http.Request) {
	ws, err := new(websocket.Upgrader).Upgrade(w, request, nil)
	if err != nil {
		return
	}
	defer ws.Close()
	ctx, gone := context.WithCancel(context.Background())
	defer gone()
	go func() { ws.ReadMessage(); gone() }()
	after, _ := strconv.Atoi(request.FormValue("after"))
	events, dropsBefore := r.state()
	live := NewLive(r.pageAfter(events[:after]))
	for drops := dropsBefore; drops == dropsBefore && ctx.Err() == nil; events, drops = r.state() {
		for _, e := range events[after:] {
			live.Add(e)
		}
		after = len(events)
		if message, _ := live.Message(ctx, r.pageAfter(events).Run); message != nil {
			ws.WriteMessage(websocket.TextMessage, message)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

var (
	started   = repro.Event{Start: &repro.Start{Machine: repro.Machine{GPU: "Test GPU"}}}
	firstStep = repro.Event{Step: 1,
		Begin: &repro.Begin{Purpose: repro.Purpose{Case: "default"}, Attempt: 1, Command: "./main"}}
)

func printing(line int, text string) repro.Event {
	return repro.Event{Step: 1, Output: &repro.Output{Line: line, Text: []byte(text)}}
}

func TestALivePageFollowsARunToItsVerdict(t *testing.T) {
	run := &playedRun{code: reprotest.Load(t, "run = './main'\n[symptom]\nexit = 3")}
	b := browsertest.New(t)
	b.Open(servePage(t, run.page, run.socket))
	b.WaitText("#reason", "Every machine is busy.")
	browsertest.Eval[bool](b, "window.neverReloaded = true")

	run.add(started, firstStep, printing(1, "first\n 10%"),
		repro.Event{Step: 1, Snapshots: []repro.Snapshot{{Process: 9, Name: "main", VmRSS: 5 << 20}}})
	b.WaitText("#s1-l2", "10%")
	b.WaitText("#verdict", "Running")
	b.WaitText("#machine", "Test GPU")
	b.WaitText("#memory", "5.0 MiB")

	run.dropSockets()
	run.add(printing(2, "\r100%\n<b>third</b>\n"))
	b.WaitText("#s1-l3", "<b>third</b>")
	got := browsertest.Eval[string](b,
		`[...document.querySelectorAll("#steps samp")].map((e) => e.textContent).join("|")`)
	if got != "first|100%|<b>third</b>" {
		t.Errorf("after reconnecting, the log is %q", got)
	}
	b.CheckAccessibility()
	b.CheckNarrow()

	run.add(repro.Event{Step: 1, End: &repro.End{Exit: 3}},
		repro.Event{Attempt: &repro.AttemptSteps{Purpose: firstStep.Begin.Purpose, Run: 1}})
	b.WaitText("#s1-head", "exited with status 3")
	b.WaitText(".case", "Symptom")
	run.add(repro.Event{Finish: &repro.Finish{State: repro.Finished}})
	b.WaitText("#verdict", "Reproduced")
	b.WaitUntil(`window.neverReloaded && !document.querySelector("live-run")`)
}

func TestALiveLogFollowsUntilTheReaderScrollsUp(t *testing.T) {
	run := &playedRun{code: reprotest.Load(t, findsBoom)}
	run.add(started, firstStep, printing(1, "early\n"))
	b := browsertest.New(t)
	b.Open(servePage(t, run.page, run.socket))
	b.WaitText("#s1-l1", "early")

	for line := 2; line < 1202; line += 100 {
		run.add(printing(line, strings.Repeat("more\n", 100)))
		b.WaitUntil(fmt.Sprintf(`document.getElementById("s1-l%d") &&
			steps.scrollHeight - steps.scrollTop - steps.clientHeight < 4`, line+99))
	}
	b.WaitText("#steps .gap", "Earlier lines are in the full log")
	browsertest.Eval[int](b,
		`new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(steps.scrollTop = 0))))`)
	b.WaitUntil(`!follow.checked`)
	run.add(printing(1202, "last\n"))
	b.WaitFor("#s1-l1202")
	top := browsertest.Eval[int](b, `new Promise((done) => requestAnimationFrame(() => done(steps.scrollTop)))`)
	if top != 0 {
		t.Errorf("the log scrolled to %d under its reader", top)
	}
}

// followed returns a Live that has sent all that was due at the start of a step.
func followed(t testing.TB) (*Live, ReportPage) {
	run := &playedRun{code: reprotest.Load(t, findsBoom)}
	run.add(started, firstStep)
	live := NewLive(run.page())
	if _, err := live.Message(context.Background(), run.page().Run); err != nil {
		t.Fatal(err)
	}
	return live, run.page()
}

func TestLiveSendsLittleOfAFloodAndThenNothing(t *testing.T) {
	live, p := followed(t)
	if err := live.Add(printing(1, strings.Repeat(strings.Repeat("x", 999)+"\n", 10_000))); err != nil {
		t.Fatal(err)
	}
	message, _ := live.Message(t.Context(), p.Run)
	wantText(t, string(message), "9,900 more lines")
	if len(message) > 100_000 {
		t.Errorf("the message has %d bytes", len(message))
	}
	message, _ = live.Message(t.Context(), p.Run)
	if len(message) > 0 {
		t.Errorf("with no news, it sent %.200s", message)
	}
}

func TestLiveKeepsFewSnapshotsOfEveryProcess(t *testing.T) {
	live, _ := followed(t)
	for at := range time.Duration(5000) {
		live.Add(repro.Event{Step: 1, Snapshots: []repro.Snapshot{{Time: at, Process: 1}, {Time: at, Process: 2}}})
	}
	kept := live.page.Record.Step(1).Snapshots
	if len(kept) > liveSnapshots || kept[0].Time != 0 || kept[1].Process != 2 || kept[len(kept)-1].Time < 4998 {
		t.Errorf("it kept %d, from %+v to %+v", len(kept), kept[:2], kept[len(kept)-1])
	}
}

func TestApprovalRefreshesTheWholePage(t *testing.T) {
	p := (&playedRun{code: reprotest.Load(t, findsBoom)}).page()
	queued := p.Run
	p.Run.State = repro.AwaitingApproval
	if message, _ := NewLive(p).Message(t.Context(), queued); string(message) != `{"reload":true}` {
		t.Errorf("got %s", message)
	}
}

func TestViewersWhoAreBehindGetAllThatTheyMissed(t *testing.T) {
	prompt, p := followed(t)
	slow, _ := followed(t)
	first, second := printing(1, "first\n"), printing(2, "second\n")
	first.Seq, second.Seq = 3, 4
	for _, e := range []repro.Event{first, second} {
		prompt.Add(e)
		prompt.Message(t.Context(), p.Run)
	}
	slow.Add(first)
	slow.Add(second)
	message, _ := slow.Message(t.Context(), p.Run)
	wantText(t, string(message), `"seq":4`, "first", "second")
}

// BenchmarkLiveLine makes the messages that take one new line to 2,000 viewers.
func BenchmarkLiveLine(b *testing.B) {
	var viewers [2000]*Live
	var p ReportPage
	for i := range viewers {
		viewers[i], p = followed(b)
	}
	for line := 1; b.Loop(); line++ {
		e := printing(line, "pass 2: B+C 1.00, D+E 1.00\n")
		e.Seq = int64(line + 2)
		for _, live := range viewers {
			live.Add(e)
			live.Message(b.Context(), p.Run)
		}
	}
}
