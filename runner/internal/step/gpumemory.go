package step

import (
	"context"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// Asking the driver for GPU memory may hold up the program's own calls. So it is asked so seldom that a short step
// is left alone, unless the step asks for more.
const (
	seldomInterval = 2 * time.Second
	oftenInterval  = 20 * time.Millisecond // at first; it then grows towards one of the other two
	judgedInterval = 50 * time.Millisecond
)

// A GPUMemoryPoll gives a step's snapshots their figures for GPU memory.
type GPUMemoryPoll struct {
	Vendor gpu.Vendor
	Often  bool // for a step that may be slowed down
	Judged bool // for a step whose verdict rests on the figures
}

// start sends figures by process id until ctx ends. A nil poll sends none.
func (p *GPUMemoryPoll) start(ctx context.Context) <-chan map[int]repro.Size {
	if p == nil {
		return nil
	}
	interval, longest := seldomInterval, seldomInterval
	if p.Often || p.Judged {
		interval = oftenInterval
	}
	if p.Judged {
		longest = judgedInterval
	}
	figures := make(chan map[int]repro.Size)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
			}
			uses, _ := p.Vendor.Uses(ctx) // if the driver does not answer, the snapshots have no figure
			byProcess := map[int]repro.Size{}
			for _, use := range uses {
				byProcess[use.Process] += use.Memory
			}
			select {
			case <-ctx.Done():
			case figures <- byProcess:
			}
			interval = min(interval*5/4, longest)
		}
	}()
	return figures
}
