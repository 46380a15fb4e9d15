package web

import (
	"net/http"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/web/internal/loadqueue"
)

func TestALargeRunsViewersWaitForMemoryAndHoldUpNoOtherRun(t *testing.T) {
	s := newSite(t)
	large, seq := s.talkative()
	small := s.Submit(oneLine)
	queue := s.server.loader.queue
	huge := func() (repro.Size, error) { return 1 << 40, nil }
	release := must(queue.Acquire(t.Context(), loadqueue.Load{}, huge))
	first := s.view(large, seq)
	s.view(large, seq)
	testbed.Eventually(t, "both viewers were waiting", func() bool { return queue.LargeLoads(large.Runs[0].ID) == 2 })

	readUntil(t, s.view(small, 0), "patches")
	s.visitor.Get("/r/" + small.ID + "/card.png")

	release()
	readUntil(t, first, "patches")
}

func TestThePageOfARunThatGoesOnLeavesItsTimelineInTheStore(t *testing.T) {
	s := newSite(t)
	p := s.connect("box", plainMachine)
	report := s.Submit(oneLine)
	run, events := p.take("boom")
	p.report(run,
		append(events[:3], repro.Event{Seq: 4, Step: 1, Spans: []repro.Span{{Kind: repro.SpanKernel, Name: "k"}}})...)
	p.acknowledged(run)
	s.visitor.Get("/r/"+report.ID).Want(http.StatusOK, `data-after="3"`)

	viewer := s.view(report, 3)
	p.report(run, repro.Event{Seq: 5, Step: 1, Output: &repro.Output{Line: 2, Text: []byte("after the span\n")}})
	readUntil(t, viewer, "after the span")
}
