package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

const needsCUDA = "needs = ['cuda']\n" + oneLine

func TestQuickRunsElsewherePutNoNewcomerBehindABacklog(t *testing.T) {
	s := newSite(t)
	newcomer, _ := s.invite("Newcomer")
	gpu := s.newPeer("rig", gpuMachine)
	gpu.hello.Status = *gpu.status("is busy with another run")
	gpu.greet()
	for range 4 {
		s.Submit(needsCUDA)
	}
	for range 4 {
		newcomer.Submit(oneLine)
	}
	laptop := s.connect("laptop", plainMachine)
	for range 4 {
		laptop.finish("boom")
	}

	run := newcomer.Submit(needsCUDA).Runs[0].ID

	s.WaitReason(run, "Number 2 in the queue")
	gpu.send(wire.FromAgent{Status: gpu.status("")})
	gpu.finish("boom")
	if gpu.finish("boom") != run {
		t.Error("the second turn went to the backlog")
	}
}

func TestOneDeclineAnswersForEveryRunOfTheSameFiles(t *testing.T) {
	s := newSite(t)
	first, second := s.Submit(oneLine).Runs[0].ID, s.Submit(oneLine).Runs[0].ID
	other := s.Submit(oneLine, "more.h", "").Runs[0].ID
	p := s.connect("box", plainMachine)

	p.decline(p.offer().Run, "lacks the library nvblas")

	if p.offer().Run != other {
		t.Error("the same files were offered again")
	}
	s.WaitReason(first, "lacks the library nvblas")
	s.WaitReason(second, "lacks the library nvblas")
}

func TestLaterRunsLeaveTheGPUsToOneThatNeedsSeveral(t *testing.T) {
	s := newSite(t)
	wide, narrow := s.Submit(oneLine).Runs[0].ID, s.Submit(oneLine, "more.h", "").Runs[0].ID
	p := s.newPeer("rig", gpuMachine)
	free := wire.Status{Seats: []wire.Seat{{ID: "0", Machine: gpuMachine}, {ID: "1", GPU: 1, Machine: gpuMachine}}}
	p.hello.Status.Seats = []wire.Seat{
		free.Seats[0], {ID: "1", GPU: 1, Machine: gpuMachine, Unavailable: "is busy with another run"},
	}
	p.greet()

	answer := wire.Answer{Run: p.offer().Run, Decline: "is waiting for 2 GPUs", ForNow: true, Reserve: true}
	p.send(wire.FromAgent{Answer: &answer})

	s.WaitReason(narrow, "keeping its GPUs for an earlier run")
	p.send(wire.FromAgent{Status: &free})
	if p.offer().Run != wide {
		t.Error("the later run came first")
	}
}

func TestAMachineThatDropsItsLinkAtAnOfferHoldsUpNoRun(t *testing.T) {
	s := newSite(t)
	broken, sound := s.connect("broken", plainMachine), s.connect("sound", plainMachine)
	run := s.Submit(oneLine).Runs[0].ID
	broken.offer()

	broken.greet()

	if sound.finish("boom") != run {
		t.Error("another run was served")
	}
}

func TestAMachineWithABacklogOfEvidenceGetsNoMoreRuns(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	var held string
	var events []repro.Event
	for range 3 {
		s.Submit(oneLine)
		held, events = p.take("boom")
		p.send(wire.FromAgent{Status: p.status("")})
	}
	next := s.Submit(oneLine).Runs[0].ID
	s.WaitReason(next, "is still delivering earlier runs")

	p.report(held, events...)

	if p.offer().Run != next {
		t.Error("another run was offered")
	}
}

func TestAWatchTriesAgainAfterALossButNotForEver(t *testing.T) {
	s := newSite(t)
	report := s.Submit(oneLine)
	s.Post("/api/v1/runs/"+report.Runs[0].ID+"/cancel", nil).Want(http.StatusOK)
	s.Post("/api/v1/reports/"+report.ID+"/watch", nil).Want(http.StatusOK)
	p := s.connect("box", plainMachine)
	for range 6 {
		run, _ := p.take("boom")
		abandon := wire.Abandon{Run: run, Lost: true, Reason: "It was restarted."}
		p.send(wire.FromAgent{Abandon: &abandon, Status: p.status("")})
		p.released(run)
	}
	runs := testbed.Decode[testbed.Report](s.Post("/api/v1/reports/"+report.ID+"/watch", nil)).Runs
	if len(runs) != 1+6 {
		t.Errorf("there are %d runs", len(runs))
	}
}

func TestAWatchWhoseRunExpiredRunsWhenTheMachineReturns(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Heartbeat, c.Expiry = 20*time.Millisecond, time.Millisecond })
	p := s.connect("box", plainMachine)
	report := s.Submit(oneLine)
	p.finish("boom")
	s.Post("/api/v1/reports/"+report.ID+"/watch", nil).Want(http.StatusOK)
	gpu := s.connect("rig", gpuMachine)
	expired := gpu.offer().Run
	gpu.ws.Close()
	if got := s.Await(expired); got.State != repro.Cancelled {
		t.Fatalf("got %+v", got)
	}

	gpu.greet()

	if got := s.Await(gpu.finish("fine")); got.Verdict != repro.NotReproduced {
		t.Errorf("got %+v", got)
	}
}

// Each round queues a run and has it offered, behind 10,000 that none of 1,000 machines can take.
func BenchmarkDispatchBehindALongQueue(b *testing.B) {
	s := newSite(b, func(c *Config) { c.MaxConnections, c.Heartbeat = 2000, time.Minute })
	for i := range 1000 {
		busy := s.newPeer(fmt.Sprint("rig ", i), gpuMachine)
		busy.hello.Status = *busy.status("is busy with another run")
		busy.hello.Status.Seats[0].Machine.Driver = fmt.Sprint("580.", i%50)
		busy.open()
	}
	for i := range 100 {
		report := s.Submit(strings.Replace(needsCUDA, "boom", fmt.Sprint(i), 1))
		must(s.db.Enqueue(b.Context(), report.ID, make([]store.Request, 99)...))
	}
	p := s.connect("laptop", plainMachine)
	for b.Loop() {
		s.Submit(oneLine)
		run := p.offer().Run
		p.decline(run, "is only being timed")
		s.Post("/api/v1/runs/"+run+"/cancel", nil).Want(http.StatusOK)
	}
}
