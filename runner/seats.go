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
}

// Seats lists every pair of GPU and toolkit, the owner's default first.
func (r *Runner) Seats() []Seat {
	var seats []Seat
	for _, s := range r.seats {
		seats = append(seats, s.Seat)
	}
	return seats
}

func (r *Runner) findSeats(ctx context.Context, toolkits []gpu.Toolkit) []seat {
	devices := r.gpus
	if len(devices) == 0 {
		devices = []gpu.Device{{}}
	}
	machines := make([]repro.Machine, len(devices))
	var probing sync.WaitGroup
	for i, device := range devices {
		probing.Go(func() { machines[i] = r.machineWith(ctx, device) })
	}
	compiler := r.compiler(ctx)
	probing.Wait()

	var seats []seat
	for i, device := range devices {
		for _, toolkit := range toolkitsFor(device, toolkits) {
			public := Seat{
				ID:      strings.TrimSuffix(fmt.Sprint(device.Index, "-", toolkit.Version), "-"),
				GPU:     device.Index,
				Machine: machines[i],
				Problem: r.redactor.String(device.Problem),
			}
			public.Machine.Compiler = compiler
			recordToolkit(&public.Machine, toolkit)
			seats = append(seats, seat{Seat: public, gpu: device, toolkit: toolkit})
		}
	}
	return seats
}

// machineWith describes the host with one of its GPUs, and what each API offers to a command that has that GPU.
func (r *Runner) machineWith(ctx context.Context, device gpu.Device) repro.Machine {
	machine := survey.Host()
	machine.Sandboxed = r.box.Sandboxed()
	machine.GPU, machine.Driver, machine.Capability = device.Name, device.Driver, device.Capability
	machine.GPUMaker = device.Maker
	machine.GPUMemory, machine.GPUs = device.Memory, len(r.gpusLike(device))
	env := r.bareEnvironment([]gpu.Device{device}, gpu.Toolkit{}, nil)
	for _, api := range apis {
		if api.Probe != nil {
			output, _ := r.runProbe(ctx, api.Probe, env) // what it printed before a driver crashed it still counts
			api.Probe.Record(output, &machine)
		}
	}
	return machine
}

func (r *Runner) runProbe(ctx context.Context, probe *gpu.Probe, env *environment) (output string, err error) {
	command := helperCommand{script: probe.Fallback, env: env}
	if built, err := r.buildTool(ctx, probe.Files, probe.Build, env); err == nil {
		defer built.Close()
		command.script, command.files = probe.Run, built.Reader()
	}
	return r.runHelper(ctx, command)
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
