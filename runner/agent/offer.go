package agent

import (
	"context"
	"fmt"
	"slices"

	"gpurepro/repro"
	"gpurepro/repro/wire"
	"gpurepro/runner"
)

// consider answers an offer, and returns the run if it was accepted and has started. The run
// belongs to ctx, while link ends with the connection.
func (a *agent) consider(ctx, link context.Context, offer wire.Offer, serverFeatures []repro.Feature) *run {
	a.checkDisk()
	job, err := a.makeJob(link, offer, serverFeatures)
	if err == nil && a.seat(offer.Seat).Machine.HasGPU() {
		a.lookForOtherWork(link)
	}
	var accepted *run
	var answer wire.Answer
	a.update(func() {
		if err != nil {
			answer.Decline = err.Error()
		} else {
			accepted, answer = a.start(ctx, offer, job)
		}
		answer.Run = offer.Run
		if accepted == nil {
			a.Log.Info("declined a run", "run", offer.Run, "reason", answer.Decline)
		}
	}, &answer)
	return accepted
}

// seat gives the first seat for an id that it does not know.
func (a *agent) seat(id string) runner.Seat {
	seats := a.runner.Seats()
	return seats[max(0, slices.IndexFunc(seats, func(s runner.Seat) bool { return s.ID == id }))]
}

// start needs a.mu.
func (a *agent) start(ctx context.Context, offer wire.Offer, job runner.Job) (*run, wire.Answer) {
	if a.runs[offer.Run] != nil {
		return nil, wire.Answer{Decline: "still holds an earlier copy of this run", ForNow: true}
	}
	spared := slices.Clone(offer.Spared)
	for index := range a.gpus {
		if !a.runner.WorksFor(job, index) {
			spared = append(spared, index)
		}
	}
	gpus, declined := a.freeGPUs(a.seat(offer.Seat), job.Repro.GPUs(), spared)
	if gpus == nil {
		return nil, declined
	}
	spool, err := createSpool(a.state.spoolPath(offer.Run), a.runner.Evict)
	if err != nil {
		return nil, wire.Answer{Decline: fmt.Sprintf("cannot write to its disk (%v)", withoutPath(err))}
	}
	for _, index := range gpus {
		a.gpus[index].busy = true
	}
	job.MoreGPUs = gpus[1:]
	running, stop := context.WithCancel(ctx)
	r := newRun(offer.Run, spool, stop)
	a.runs[r.id] = r
	a.draining = a.Once
	a.workers.Go(func() {
		a.Log.Info("run started", "run", r.id, "title", job.Repro.Title)
		r.execute(running, a.runner, job)
		a.Log.Info("run ended", "run", r.id)
		a.giveBack(ctx, gpus)
	})
	return r, wire.Answer{}
}
