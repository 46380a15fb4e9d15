package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gpurepro/repro/wire"
	"gpurepro/runner"
)

const (
	// otherWorkInterval is how often a GPU is checked while other people's work is on it.
	otherWorkInterval = 5 * time.Second
	// recheckInterval is how often a withdrawn GPU gets another health check.
	recheckInterval = time.Minute
)

// A gpu takes one run at a time. A machine with no GPU has one entry too, with no model.
type gpu struct {
	model     string
	busy      bool // with a run of ours, or the health check after it
	otherWork bool
	problem   string // why it failed its last health check
}

func gpusOf(seats []runner.Seat) map[int]*gpu {
	gpus := map[int]*gpu{}
	for _, seat := range seats {
		gpus[seat.GPU] = &gpu{model: seat.Machine.GPU, problem: seat.Problem}
	}
	return gpus
}

// unavailable needs a.mu, as do status and freeGPUs.
func (a *agent) unavailable(g *gpu) string {
	switch {
	case g.problem != "":
		return fmt.Sprintf("has withdrawn a GPU that failed its health check (%s)", g.problem)
	case g.busy:
		return "is busy with another run"
	case a.draining:
		return "is shutting down"
	case a.diskFull:
		return "has no room left on its disk"
	case g.otherWork:
		return "is waiting for other work to leave its GPU"
	}
	return ""
}

func (a *agent) status() wire.Status {
	var status wire.Status
	for _, seat := range a.runner.Seats() {
		g := a.gpus[seat.GPU]
		status.Seats = append(status.Seats, wire.Seat{
			ID: seat.ID, GPU: seat.GPU, Machine: seat.Machine,
			Unavailable: a.unavailable(g), Withdrawn: g.problem != "",
		})
	}
	return status
}

// freeGPUs picks the seat's GPU, then others of the same model, or else declines.
func (a *agent) freeGPUs(seat runner.Seat, count int, spared []int) ([]int, wire.Answer) {
	if reason := a.unavailable(a.gpus[seat.GPU]); reason != "" {
		return nil, wire.Answer{Decline: reason, ForNow: true}
	}
	free, usable, freeSoon := []int{seat.GPU}, 1, 1
	for _, index := range slices.Sorted(maps.Keys(a.gpus)) {
		g := a.gpus[index]
		if index == seat.GPU || g.model != seat.Machine.GPU || g.problem != "" || slices.Contains(spared, index) {
			continue
		}
		usable++
		if !g.otherWork {
			freeSoon++
		}
		if a.unavailable(g) == "" {
			free = append(free, index)
		}
	}
	switch {
	case usable < count:
		reason := fmt.Sprintf("has %d of the %d GPUs that it needs switched on and healthy", usable, count)
		return nil, wire.Answer{Decline: reason}
	case len(free) < count:
		reason := fmt.Sprintf("is waiting for %d GPUs to be free together", count)
		return nil, wire.Answer{Decline: reason, ForNow: true, Reserve: freeSoon >= count}
	}
	return free[:count], wire.Answer{}
}

// giveBack offers GPUs again once they have passed a health check, since a repro may leave one stuck.
func (a *agent) giveBack(ctx context.Context, gpus []int) {
	for _, index := range gpus {
		problem := ""
		if a.gpus[index].model != "" {
			if err := a.runner.CheckGPU(ctx, index); err != nil && ctx.Err() == nil {
				problem = err.Error()
				a.Log.Error("withdrawing a GPU that failed its health check", "gpu", index, "problem", problem)
			}
		}
		a.update(func() { a.gpus[index].busy, a.gpus[index].problem = false, problem }, nil)
	}
}

func (a *agent) watchGPUs(ctx context.Context, otherWorkInterval, recheckInterval time.Duration) {
	if !a.runner.Seats()[0].Machine.HasGPU() {
		return
	}
	otherWork, recheck := time.Tick(otherWorkInterval), time.Tick(recheckInterval)
	pause, retest := recheckInterval, time.After(recheckInterval)
	for {
		select {
		case <-otherWork:
			// The rest are left alone until a run is offered, since asking would keep a laptop's GPU awake.
			a.lookForOtherWorkOn(ctx, a.gpusThat(func(g *gpu) bool { return g.otherWork }))
		case <-recheck:
			a.giveBack(ctx, a.gpusThat(func(g *gpu) bool { return g.problem != "" && !g.busy }))
		case <-retest:
			for index := range a.gpus {
				a.retest(ctx, index)
			}
			pause *= 2 // so that a lasting fault soon costs nothing
			retest = time.After(pause)
		case <-ctx.Done():
			return
		}
	}
}

func (a *agent) lookForOtherWork(ctx context.Context) {
	a.lookForOtherWorkOn(ctx, a.gpusThat(func(g *gpu) bool { return !g.busy }))
}

// lookForOtherWorkOn tells the owner what the work is. The server learns only that there is some.
func (a *agent) lookForOtherWorkOn(ctx context.Context, indexes []int) {
	if a.ShareGPU || len(indexes) == 0 {
		return
	}
	work := a.runner.OtherWork(ctx, indexes)
	a.update(func() {
		for _, index := range indexes {
			g := a.gpus[index]
			found := work[index] != "" && !g.busy
			switch {
			case found && !g.otherWork:
				a.Log.Info("waiting for other work to leave the GPU; with --share-gpu, runs go ahead beside it",
					"gpu", index, "work", work[index])
			case !found && g.otherWork:
				a.Log.Info("the other work has left the GPU", "gpu", index)
			}
			g.otherWork = found
		}
	}, nil)
}

func (a *agent) gpusThat(test func(*gpu) bool) []int {
	a.mu.Lock()
	defer a.mu.Unlock()
	var indexes []int
	for index, g := range a.gpus {
		if test(g) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}
