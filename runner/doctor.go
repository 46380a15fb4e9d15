package runner

import (
	"context"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// systemPackages meet, on Debian and Ubuntu, the needs that belong to no GPU API.
var systemPackages = map[repro.Need]string{"cmd:cc": "build-essential", "lib:openblas": "libopenblas-dev"}

// DescribeAPIs passes row what the machine has of each GPU API, in words for its owner.
func (r *Runner) DescribeAPIs(row func(label, value string)) {
	var seats []gpu.Seat
	for _, s := range r.seats {
		seats = append(seats, gpu.Seat{GPU: s.GPU, Machine: s.Machine, Problem: s.Problem})
	}
	for _, api := range apis {
		if api.Doctor.Describe != nil {
			api.Doctor.Describe(seats, row)
		}
	}
	r.describeSelfTests(row)
}

// Remedies tells the machine's owner how to meet each of the missing needs. It adds any that would give the
// machine's APIs a better timeline or diagnosis.
func (r *Runner) Remedies(ctx context.Context, missing []repro.Need) map[repro.Need]string {
	machine := r.seats[0].Machine
	for _, api := range apis {
		if len(api.Doctor.Extras) > 0 && len(machine.Lacks([]repro.Need{api.Need})) == 0 {
			extras, _ := r.Lacks(ctx, Job{Repro: &repro.Repro{Needs: api.Doctor.Extras}})
			missing = slices.Concat(missing, extras)
		}
	}
	remedies := map[repro.Need]string{}
	for _, need := range missing {
		remedies[need] = remedy(need, machine)
	}
	return remedies
}

func remedy(need repro.Need, machine repro.Machine) string {
	if name, known := systemPackages[need]; known {
		return "sudo apt-get install " + name
	}
	for _, api := range apis {
		if api.Doctor.Remedy == nil {
			continue
		}
		if advice := api.Doctor.Remedy(need, machine); advice != "" {
			return advice
		}
	}
	return "needs " + need.Describe()
}
