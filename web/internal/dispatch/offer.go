package dispatch

import (
	"context"
	"errors"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// declineMemory is how long a decline stands. The run is then offered again, since the owner may
// have installed what was missing.
const declineMemory = 5 * time.Minute

// An offer awaits an agent's answer.
type offer struct {
	entry      store.Entry
	seat       *seat
	lastQueued string // the last run of the same files in the queue
	made       awake.Time
}

// A decline answers for all queued runs of the same files and kind, or a machine that lacks a
// library would be sent every one of them.
type decline struct {
	wire.Answer
	until string // it is forgotten when this run leaves the queue
	at    time.Time
}

type declineKey struct {
	digest, toolkit, configuration string
	kind                           repro.RunKind
}

func (s *seat) declineKey(entry *store.Entry) declineKey {
	return declineKey{
		digest: entry.Report.Digest, toolkit: entry.Report.Toolkit,
		configuration: s.configuration, kind: entry.Run.Kind,
	}
}

func (l *link) sendOffer(ctx context.Context, made *offer, agent store.Agent) {
	report, run := made.entry.Report, made.entry.Run
	if agent.Contributor {
		if ended, err := l.d.endIfPastAllowance(ctx, run, agent.OwnerID); ended || err != nil {
			l.settle(made, wire.Answer{Decline: "may store no more evidence for now"})
			return
		}
	}
	r, err := l.d.store.Repro(ctx, report)
	if err != nil {
		l.settle(made, wire.Answer{Decline: "could not be sent the files"})
		return
	}
	locks, err := l.d.store.ShrinkLocks(ctx, run)
	if err == nil && len(locks) == 0 {
		locks, err = l.d.store.Locks(ctx, report.ID)
	}
	if err != nil {
		l.settle(made, wire.Answer{Decline: "could not be sent the report's lock"})
		return
	}
	var size repro.Size
	for _, content := range r.Files {
		size += repro.Size(len(content))
	}
	if most := l.hello.MaxBytes; most > 0 && size > most {
		l.settle(made, wire.Answer{Decline: "takes no repro larger than " + most.String()})
		return
	}
	l.conn.Send(wire.FromServer{Offer: &wire.Offer{
		Run: run.ID, Seat: made.seat.ID, Files: r.Files, Values: report.Values,
		Kind: run.Kind, Diagnose: run.Diagnose, Limits: l.d.Limits, Spared: agent.Spared, Locks: locks,
		Toolkit: report.Toolkit, Prefetch: l.d.prefetchAfter(ctx, run), ShrinkTime: run.ShrinkTime,
	}})
}

func (l *link) takeAnswer(ctx context.Context, answer wire.Answer) error {
	l.d.mu.Lock()
	made := l.offer
	l.d.mu.Unlock()
	if made == nil || made.entry.Run.ID != answer.Run {
		return errors.New("it answered an offer that was not made")
	}
	// The offer stands until the run has left the queue, or it would be offered to another agent.
	defer l.settle(made, answer)
	if answer.Decline != "" {
		return nil
	}
	_, err := l.open(ctx, made.entry.Run)
	if err == nil {
		taker := store.Taker{
			AgentID: l.holder.agent, Instance: l.holder.instance,
			Machine: made.seat.Machine, Setup: made.seat.setupFor(&made.entry.Report),
		}
		err = l.d.store.StartRun(ctx, answer.Run, taker)
	}
	return l.releaseIfOver(answer.Run, err)
}

// settle closes an offer, and remembers a decline.
func (l *link) settle(made *offer, answer wire.Answer) {
	defer l.d.Wake()
	l.d.mu.Lock()
	defer l.d.mu.Unlock()
	key := made.seat.declineKey(&made.entry)
	delete(l.declines, key)
	l.offer = nil
	if answer.Decline != "" {
		answer.Decline = sentence(answer.Decline)
		l.declines[key] = decline{Answer: answer, until: made.lastQueued, at: time.Now()}
	}
}
