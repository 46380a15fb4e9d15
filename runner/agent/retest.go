package agent

import (
	"context"
	"slices"

	"gpurepro/runner"
)

// retest gives a GPU that failed a self-test another try, since the cause may pass, as when a game had filled its
// memory.
func (a *agent) retest(ctx context.Context, index int) {
	fallsShort := func(s runner.Seat) bool {
		return s.GPU == index && len(s.Machine.Unusable)+len(s.Machine.CPUOnly) > 0
	}
	if !slices.ContainsFunc(a.runner.Seats(), fallsShort) {
		return
	}
	g, wasBusy := a.gpus[index], false
	a.update(func() { wasBusy, g.busy = g.busy, true }, nil)
	if !wasBusy {
		a.runner.RetestGPU(ctx, index)
		a.update(func() { g.busy = false }, nil)
	}
}
