package views

import (
	"context"
	"slices"
	"time"

	"github.com/a-h/templ"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/logview"
)

// LiveInterval is how often Live.Message should be called when no event prompts it.
const LiveInterval = 250 * time.Millisecond

const (
	// Lines go out at once. The summary and the charts cost more to render, so they go out at these intervals.
	summaryInterval = LiveInterval - 10*time.Millisecond
	chartInterval   = time.Second
	liveSnapshots   = 256      // kept for the charts, which bounds the memory for each viewer
	liveBytes       = 32 << 10 // of text for one step in one message
)

// Live turns a run's new events into the messages that keep one viewer's page up to date. What it
// holds does not grow with the output. It is not safe for concurrent use.
type Live struct {
	page                     ReportPage
	steps                    []*liveStep // those that changed since the last message, and the latest
	sentSeq                  int64       // the last event whose lines were sent
	summary, charts, machine throttle
}

type liveStep struct {
	*repro.Step
	tail         *logview.Tail
	begun, ended bool // since the last message
}

// A throttle is a part of the page that is sent again when it has changed, but not too often.
type throttle struct {
	stale bool
	sent  time.Time
}

func (t *throttle) due(now time.Time, interval time.Duration) bool {
	if !t.stale || now.Sub(t.sent) < interval {
		return false
	}
	*t = throttle{sent: now}
	return true
}

// NewLive starts from the page that the viewer has: Report, Run, and a Record with the events up to
// the socket's "after". Live takes that record over. Seq is the number of the last of those events.
func NewLive(p ReportPage) *Live {
	l := &Live{page: p, sentSeq: p.Seq}
	// A viewer who reconnects may have missed a throttled update.
	l.summary.stale, l.machine.stale = true, p.Record.Start != nil
	if step := p.Record.Step(len(p.Record.Steps)); step != nil {
		l.steps = []*liveStep{{Step: step, tail: logview.NewTail(step)}}
	}
	for _, step := range p.Record.Steps {
		// Drop the output and the spans, and the snapshots of any step that has ended.
		snapshots := step.Snapshots
		*step = repro.Step{Begin: step.Begin, Number: step.Number, Began: step.Began, Ended: step.Ended, End: step.End}
		if step.End == nil {
			step.Snapshots = thinSnapshots(snapshots)
		}
	}
	return l
}

// Add takes the next event.
func (l *Live) Add(e repro.Event) error {
	if err := l.page.Record.Skim(e); err != nil {
		return err
	}
	l.page.Seq = e.Seq
	l.summary.stale = l.summary.stale || e.Kind() == repro.OutlineEvent
	switch last := len(l.steps) - 1; {
	case e.Start != nil:
		l.machine.stale = true
	case e.Begin != nil:
		if last >= 0 {
			l.steps[last].Snapshots = nil
		}
		step := l.page.Record.Step(e.Step)
		kept := l.steps[max(len(l.steps)+1-liveSteps, 0):]
		l.steps = append(kept, &liveStep{Step: step, tail: logview.NewTail(step), begun: true})
	case e.Output != nil:
		l.steps[last].tail.Add(e.Time, *e.Output)
	case len(e.Snapshots) > 0:
		l.steps[last].Snapshots = thinSnapshots(append(l.steps[last].Snapshots, e.Snapshots...))
		l.charts.stale = true
	case e.End != nil:
		l.steps[last].ended = true
		l.machine.stale = l.machine.stale || l.steps[last].Install // an environment may bring its own drivers
	}
	return nil
}

// thinSnapshots drops details, and when there are too many snapshots, every other one of each process.
func thinSnapshots(snapshots []repro.Snapshot) []repro.Snapshot {
	for len(snapshots) > liveSnapshots {
		seen := map[int]int{}
		snapshots = slices.DeleteFunc(snapshots, func(s repro.Snapshot) bool {
			seen[s.Process]++
			return seen[s.Process]%2 == 0
		})
		snapshots = slices.Clone(snapshots[max(len(snapshots)-liveSnapshots*3/4, 0):])
	}
	for i := range snapshots {
		snapshots[i].Detail = nil
	}
	return snapshots
}

// Message returns the websocket text message that is due, often none. Call it after Add and every
// LiveInterval. Until the run ends, its cases are judged from the record, so run needs none. Once
// run.State.Ended(), the message is the last: send it and close the socket.
func (l *Live) Message(ctx context.Context, run store.Run) ([]byte, error) {
	before := l.page.Run
	l.page.Run = run
	// Approval changes the page's buttons, which are not rendered here.
	if run.State.Ended() || before.State == repro.AwaitingApproval && run.State != before.State {
		return []byte(`{"reload":true}`), nil
	}
	l.summary.stale = l.summary.stale || run.State != before.State || run.Reason != before.Reason

	message := liveMessage{ctx: ctx, version: liveVersion{
		run: run.ID, created: run.Created.UnixNano(), seq: l.page.Seq, state: run.State, reason: run.Reason,
	}}
	l.addSteps(&message)
	l.addThrottled(&message, time.Now())
	return message.finish()
}

func (l *Live) addSteps(message *liveMessage) {
	for _, s := range l.steps {
		x := excerpt{step: s.Step, rows: s.tail.Take()}
		x.width = lineWidth(liveBytes, x.rows)
		if s.begun {
			part := livePart{into: "steps", step: s.Number, since: l.sentSeq}
			message.add(part, func() templ.Component { return stepLog(l.page, x) })
		} else if len(x.rows) > 0 {
			part := livePart{into: stepID(s.Number) + "-lines", step: s.Number, since: l.sentSeq}
			message.add(part, func() templ.Component { return logLines(l.page, x) })
		}
		if s.ended && !s.begun {
			part := livePart{into: stepID(s.Number), step: s.Number}
			message.add(part, func() templ.Component { return stepHead(l.page, x) })
		}
		s.begun, s.ended = false, false
	}
	l.steps, l.sentSeq = slices.Delete(l.steps, 0, max(len(l.steps)-1, 0)), l.page.Seq
}

func (l *Live) addThrottled(message *liveMessage, now time.Time) {
	// Judging takes longer the more attempts there are.
	if l.summary.due(now, summaryInterval+time.Duration(len(l.page.Record.Trials))*time.Millisecond) {
		message.add(livePart{into: "main"}, func() templ.Component { return runSummary(newEvidence(l.page)) })
	}
	if l.machine.due(now, 0) {
		message.add(livePart{into: "machine"}, func() templ.Component { return machinePart(l.page) })
	}
	if len(l.steps) > 0 && len(l.steps[0].Snapshots) > 0 && l.charts.due(now, chartInterval) {
		message.add(livePart{into: "memory"}, func() templ.Component { return liveMemory(l.page) })
	}
}
