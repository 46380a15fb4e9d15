package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/survey"
)

// A Seat is a GPU with a toolkit. A machine with neither still has one seat.
type Seat struct {
	ID      string
	GPU     int // its index, which for NVIDIA's cards is nvidia-smi's
	Machine repro.Machine
	Problem string // why the GPU failed its health check
}

type seat struct {
	Seat
	gpu     gpu.Device
	toolkit gpu.Toolkit
	// preferences are those of the offer that Machine is a part of.
	preferences map[repro.Need]variables
}

// Seats lists every pair of GPU and toolkit, the owner's default first.
func (r *Runner) Seats() []Seat {
	var seats []Seat
	for _, s := range r.latestSeats() {
		seats = append(seats, s.Seat)
	}
	return seats
}

func (r *Runner) latestSeats() []seat {
	seats := slices.Clone(r.seats)
	for i, s := range seats {
		if again, found := r.retested.Load(s.ID); found {
			seats[i] = again.(seat)
		}
	}
	return seats
}

// RetestGPU runs the self-tests that a GPU's seats have failed again. The caller keeps jobs off it meanwhile.
func (r *Runner) RetestGPU(ctx context.Context, index int) {
	seats := slices.DeleteFunc(slices.Clone(r.seats), func(s seat) bool { return s.GPU != index })
	if len(seats) == 0 {
		return
	}
	var toolkits []gpu.Toolkit
	for _, s := range seats {
		toolkits = append(toolkits, s.toolkit)
	}
	for _, again := range r.seatsOf(ctx, seats[0].gpu, toolkits, true) {
		if ctx.Err() == nil {
			again.Machine.Compiler = seats[0].Machine.Compiler
			r.retested.Store(again.ID, again)
		}
	}
}

func (r *Runner) findSeats(ctx context.Context, toolkits []gpu.Toolkit) []seat {
	devices := r.gpus
	if len(devices) == 0 {
		devices = []gpu.Device{{}}
	}
	ofDevice := make([][]seat, len(devices))
	var testing sync.WaitGroup
	for i, device := range devices {
		testing.Go(func() { ofDevice[i] = r.seatsOf(ctx, device, r.toolkitsFor(device, toolkits), false) })
	}
	compiler := r.compiler(ctx)
	testing.Wait()
	seats := slices.Concat(ofDevice...)
	for i := range seats {
		seats[i].Machine.Compiler = compiler
	}
	return seats
}

// seatsOf runs a GPU's self-tests one after another, since a GPU may be set to allow only one process.
func (r *Runner) seatsOf(ctx context.Context, device gpu.Device, toolkits []gpu.Toolkit, retry bool) (seats []seat) {
	held := []gpu.Device{device}
	common := r.bareEnvironment(held, gpu.Toolkit{}, nil)
	common.machine, common.retrying = r.machineWith(device), retry
	for _, api := range apis {
		if api.Toolkits == nil {
			r.testAPI(ctx, api, device, common)
		}
	}
	for _, toolkit := range toolkits {
		env := r.bareEnvironment(held, toolkit, &repro.Repro{Needs: []repro.Need{toolkit.API}})
		env.offer = common.offer
		recordToolkit(&env.machine, toolkit)
		for _, api := range apis {
			if api.Toolkits != nil {
				r.testAPI(ctx, api, device, env)
			}
		}
		public := Seat{
			ID:      strings.TrimSuffix(fmt.Sprint(device.Index, "-", toolkit.Version), "-"),
			GPU:     device.Index,
			Machine: env.machine,
			Problem: r.redactor.String(device.Problem),
		}
		seats = append(seats, seat{Seat: public, gpu: device, toolkit: toolkit, preferences: env.preferences})
	}
	return seats
}

// machineWith describes the host with one of its GPUs.
func (r *Runner) machineWith(device gpu.Device) repro.Machine {
	machine := survey.Host()
	machine.Sandboxed, machine.Settings = r.box.Sandboxed(), r.ownersSettings()
	machine.GPU, machine.GPUMaker, machine.Driver = device.Name, device.Maker, device.Driver
	machine.Capability, machine.GPUMemory, machine.GPUs = device.Capability, device.Memory, len(r.gpusLike(device))
	return machine
}

func (r *Runner) compiler(ctx context.Context) string {
	env := r.bareEnvironment(nil, gpu.Toolkit{}, nil)
	output, err := r.runHelper(ctx, helperCommand{script: "cc --version", env: env})
	if err != nil {
		return ""
	}
	name, _, _ := strings.Cut(output, "\n")
	return name
}

// gpusLike lists the GPUs of the same model, the given one included.
func (r *Runner) gpusLike(device gpu.Device) []gpu.Device {
	if device.PartOf != "" {
		return []gpu.Device{device}
	}
	return slices.DeleteFunc(slices.Clone(r.gpus), func(other gpu.Device) bool { return other.Name != device.Name })
}
