package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gpurepro/runner/internal/gpu"
)

const (
	// busyLoad is the percentage of its time from which a GPU counts as in use. An idle desktop stays far below it.
	busyLoad = 30
	// loadMemory is how far back a driver's figure for the load may reach, and so include a run of our own.
	loadMemory = 1100 * time.Millisecond
	// useCheckLifetime covers the moment between an agent's check for other work and the start of its run.
	useCheckLifetime = 100 * time.Millisecond
)

// A useCheck is one answer of OtherWork.
type useCheck struct {
	work map[int]string
	at   time.Time
}

// OtherWork describes, by index, what is using each of the GPUs, or gives "" for a free one. It leaves out those of
// which that cannot be told. The words are for the machine's owner alone.
func (r *Runner) OtherWork(ctx context.Context, indexes []int) map[int]string {
	work := map[int]string{}
	var loaded []int
	for index, activity := range r.activity(ctx, indexes) {
		work[index] = activity.Program
		if activity.Program == "" && activity.Load >= busyLoad {
			loaded = append(loaded, index)
		}
	}
	if len(loaded) > 0 { // A load counts only if it lasts.
		select {
		case <-time.After(loadMemory):
		case <-ctx.Done():
		}
		for index, activity := range r.activity(ctx, loaded) {
			if activity.Load >= busyLoad {
				work[index] = fmt.Sprintf("a game or another program, which keeps it %d%% busy", activity.Load)
			}
		}
	}
	r.latestUse.Store(&useCheck{work: maps.Clone(work), at: time.Now()})
	return work
}

func (r *Runner) activity(ctx context.Context, indexes []int) map[int]gpu.Activity {
	unasked := func(device gpu.Device) bool { return !slices.Contains(indexes, device.Index) }
	asked := slices.DeleteFunc(slices.Clone(r.gpus), unasked)
	all := map[int]gpu.Activity{}
	for _, vendor := range vendors {
		if devices := madeBy(vendor, asked); len(devices) > 0 {
			maps.Copy(all, vendor.Activity(ctx, devices))
		}
	}
	return all
}

// GPUsInUse says, by index, which GPUs other work is using. It is nil when that cannot be told.
func (r *Runner) GPUsInUse(ctx context.Context) map[int]bool {
	var indexes []int
	for _, device := range r.gpus {
		indexes = append(indexes, device.Index)
	}
	inUse := map[int]bool{}
	for index, work := range r.OtherWork(ctx, indexes) {
		inUse[index] = work != ""
	}
	if len(inUse) == 0 {
		return nil
	}
	return inUse
}

// otherWorkAtStart saves a run from asking the driver what its caller has just asked. An answer serves one run only.
func (r *Runner) otherWorkAtStart(ctx context.Context, index int) (work string, known bool) {
	if latest := r.latestUse.Swap(nil); latest != nil && time.Since(latest.at) < useCheckLifetime {
		if work, known := latest.work[index]; known {
			return work, true
		}
	}
	defer r.latestUse.Store(nil)
	work, known = r.OtherWork(ctx, []int{index})[index]
	return work, known
}
