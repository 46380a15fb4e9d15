package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"gpurepro/internal/socket"
	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/runner"
)

// A run is held from its acceptance until the server releases it.
type run struct {
	id    string
	spool *spool
	stop  context.CancelFunc
	acks  chan int64
}

func newRun(id string, s *spool, stop context.CancelFunc) *run {
	return &run{id: id, spool: s, stop: stop, acks: make(chan int64, 1)}
}

func (r *run) execute(ctx context.Context, machine *runner.Runner, job runner.Job) {
	var ending *wire.Abandon
	signalled := startSignalCanary()
	defer signalled()
	err := machine.Run(ctx, job, func(e repro.Event) error {
		if e.Finish != nil && ctx.Err() != nil {
			// The server has released the run, or the agent is stopping. In the second case the
			// server should call the run lost and retry it, which a Finish would prevent.
			return nil
		}
		if e.Finish != nil && signalled() {
			const reason = "The machine signalled all of the run's processes, " +
				"as when a job is cancelled or it shuts down."
			ending = &wire.Abandon{Lost: true, Reason: reason}
			return nil
		}
		return r.spool.append(e)
	})
	if err != nil {
		reason := fmt.Sprintf("The machine could not write the run's evidence to its disk (%v).", withoutPath(err))
		ending = &wire.Abandon{Reason: reason}
	}
	r.spool.close(ending)
}

// deliver sends the events after the given number, one batch for each acknowledgement. While the
// server commits one batch the next grows, so a slow server gets fewer and larger commits.
func (r *run) deliver(ctx context.Context, conn *socket.Conn, after int64) {
	cursor := r.spool.cursor(after)
	for {
		events, ending := cursor.next(ctx)
		if len(events) == 0 {
			if ending != nil {
				conn.Send(wire.FromAgent{Abandon: &wire.Abandon{Run: r.id, Lost: ending.Lost, Reason: ending.Reason}})
			}
			return
		}
		conn.Send(wire.FromAgent{Batch: &wire.Batch{Run: r.id, Events: events}})
		after += int64(len(events))
		for acknowledged := int64(0); acknowledged < after; {
			select {
			case acknowledged = <-r.acks:
			case <-r.spool.removed:
				return
			case <-ctx.Done():
				return
			}
		}
	}
}

func (a *agent) acknowledge(ack wire.Ack) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r := a.runs[ack.Run]; r != nil {
		select {
		case <-r.acks: // left from a connection that has ended
		default:
		}
		r.acks <- ack.Seq
	}
}

func (a *agent) release(id string) {
	a.mu.Lock()
	r := a.runs[id]
	delete(a.runs, id)
	a.mu.Unlock()
	if r != nil {
		r.stop()
		r.spool.remove()
		a.wake()
	}
}

// withoutPath keeps the owner's folders out of a reason that will be public.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
