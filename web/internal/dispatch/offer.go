package dispatch

import (
	"context"
	"errors"
	"time"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

// declineMemory is how long a refusal stands, since the owner may install what was missing.
const declineMemory = 5 * time.Minute

type offer struct {
	entry  store.Entry
	place  *place
	latest string // the last run of the same files in the queue
	made   time.Time
}

// A decline answers for all queued runs of the same files, or a machine that lacks a library would
// be sent every one of them.
type decline struct {
	wire.Answer
	until string // the run with which it leaves the queue
	at    time.Time
}

type declineKey struct{ digest, configuration string }

func (l *link) sendOffer(ctx context.Context, made *offer, spared []int) {
	report, run := made.entry.Report, made.entry.Run
	r, err := l.d.store.Repro(ctx, report)
	if err != nil {
		l.settle(made, wire.Answer{Decline: "could not be sent the files"})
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
		Run: run.ID, Seat: made.place.seat.ID, Files: r.Files, Values: report.Values,
		Kind: run.Kind, Diagnose: run.Diagnose, Limits: l.d.Limits, Spared: spared,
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
		err = l.d.store.StartRun(ctx, answer.Run, store.Taker{AgentID: l.holder.agent, Instance: l.holder.instance, Machine: made.place.seat.Machine})
	}
	return l.releaseIfOver(answer.Run, err)
}

func (l *link) settle(made *offer, answer wire.Answer) {
	defer l.d.Wake()
	l.d.mu.Lock()
	defer l.d.mu.Unlock()
	key := declineKey{made.entry.Report.Digest, made.place.configuration}
	delete(l.declines, key)
	if l.offer = nil; answer.Decline != "" {
		answer.Decline = sentence(answer.Decline)
		l.declines[key] = decline{answer, made.latest, time.Now()}
	}
}
