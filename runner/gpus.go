package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// lentGPUs keeps the GPUs that the owner named, or all of them if the owner named none.
func lentGPUs(devices []gpu.Device, wanted []int) ([]gpu.Device, error) {
	if len(wanted) == 0 {
		return devices, nil
	}
	for _, index := range wanted {
		if !slices.ContainsFunc(devices, hasIndex(index)) {
			message := fmt.Sprintf("there is no GPU %d, or CUDA_VISIBLE_DEVICES hides it; doctor lists them", index)
			return nil, &repro.Problem{Key: "--gpus", Message: message}
		}
	}
	return slices.DeleteFunc(devices, func(d gpu.Device) bool { return !slices.Contains(wanted, d.Index) }), nil
}

func hasIndex(index int) func(gpu.Device) bool {
	return func(device gpu.Device) bool { return device.Index == index }
}

// gpusFor returns the seat's GPU, and then others of its model, up to the number that the job needs.
func (r *Runner) gpusFor(job Job, s seat) []gpu.Device {
	devices := []gpu.Device{s.gpu}
	for _, other := range r.gpusLike(s.gpu) {
		chosen := slices.Contains(job.MoreGPUs, other.Index) || len(job.MoreGPUs) == 0 && other.Problem == ""
		if chosen && other.Index != s.GPU && len(devices) < job.Repro.GPUs() && r.WorksFor(job, other.Index) {
			devices = append(devices, other)
		}
	}
	return devices
}

// WorksFor reports whether a GPU may be one of several that a job holds, as far as its self-tests go.
func (r *Runner) WorksFor(job Job, index int) bool {
	return slices.ContainsFunc(r.latestSeats(), func(s seat) bool {
		return s.GPU == index && !s.Machine.GPUFails(job.Repro.Needs)
	})
}

// CheckGPU says what is wrong with a GPU now, in words that may be made public.
func (r *Runner) CheckGPU(ctx context.Context, index int) error {
	i := slices.IndexFunc(r.gpus, hasIndex(index))
	if i < 0 {
		return fmt.Errorf("there is no GPU %d", index)
	}
	if err := vendorOf(r.gpus[i]).SelfTest(ctx, r.gpus[i]); err != nil {
		return errors.New(r.redactor.String(err.Error()))
	}
	return nil
}
