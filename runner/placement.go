package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gpurepro/internal/toolkits"
	"gpurepro/repro"
)

// A placement is a job on a seat, with an environment for each of its cases. Nothing is installed yet.
type placement struct {
	seat         seat
	environments map[string]*environment // by case
	// lacks has the needs that are known to be unmet. Those that packages may meet are probed once they are installed.
	lacks []repro.Need
	cause string // of those, if a self-test found it
}

// Lacks returns the job's needs that its seat does not meet, as probed where its commands would run. It leaves out
// those that an install may meet.
func (r *Runner) Lacks(ctx context.Context, job Job) ([]repro.Need, error) {
	placed, err := r.place(ctx, job)
	return placed.lacks, err
}

// place finds the job's seat. When the job names none, that is the first of those that lack the least.
func (r *Runner) place(ctx context.Context, job Job) (best placement, err error) {
	if job.SandboxOnly && r.sandboxProblem != nil {
		return best, fmt.Errorf("other people's code runs only in the sandbox, and %w", r.sandboxProblem)
	}
	seats, err := r.seatsFor(job)
	if err != nil {
		return best, err
	}
	for i, s := range seats {
		placed, err := r.placeOn(ctx, s, job)
		if err != nil || len(placed.lacks) == 0 {
			return placed, err
		}
		if i == 0 || len(placed.lacks) < len(best.lacks) {
			best = placed
		}
	}
	return best, nil
}

// seatsFor lists the seats that a job may have, which is at least one.
func (r *Runner) seatsFor(job Job) ([]seat, error) {
	where := func(keep func(seat) bool) []seat {
		return slices.DeleteFunc(r.latestSeats(), func(s seat) bool { return !keep(s) })
	}
	// A GPU whose driver failed its self-test too is kept, since the job then lacks a need there and is told why.
	usable := func(s seat) bool {
		return s.Problem == "" || !job.runsOnGPUOf(s) || s.Machine.HasNVIDIA() && !s.Machine.MayRunCUDA()
	}
	if job.Seat != "" {
		named := where(func(s seat) bool { return s.ID == job.Seat })
		if len(named) == 0 {
			return nil, errors.New("this machine has no such seat")
		}
		if job.hasToolkitOn(named[0]) || job.Toolkit == "" && !r.mayInstall(job) {
			return named, nil
		}
		// The GPU's other toolkits come before an install.
		if others := where(func(s seat) bool { return s.GPU == named[0].GPU && job.hasToolkitOn(s) }); len(others) > 0 {
			return others, nil
		}
		return named, nil
	}
	if own := where(func(s seat) bool { return usable(s) && job.hasToolkitOn(s) }); len(own) > 0 {
		return own, nil
	}
	if all := where(usable); len(all) > 0 {
		return all, nil
	}
	return nil, fmt.Errorf("the GPU failed its health check (%s)", r.seats[0].Problem)
}

// runsOnGPUOf reports whether the job asks for the seat's GPU, or for an API that would give it that.
func (j Job) runsOnGPUOf(s seat) bool {
	throughAPI := func(d repro.Device) bool { return d.IsGPU() && j.Repro.Uses(d.API) }
	return j.Repro.Uses(s.gpu.API) || j.Repro.Uses(repro.NeedGPU) || slices.ContainsFunc(s.Machine.Devices, throughAPI)
}

// hasToolkitOn reports whether the job can do with the seat's own toolkit, or with none.
func (j Job) hasToolkitOn(s seat) bool {
	bounds, needed := toolkits.Wanted(j.needsOn(s.Machine), j.Toolkit)
	if j.Repro.Uses(repro.NeedCUDA) && s.Machine.MayRunCUDA() {
		return !needed || bounds.Allow(s.Machine.UsableToolkit())
	}
	return !needed || bounds.Allow(s.Machine.Toolkit)
}

func (r *Runner) placeOn(ctx context.Context, s seat, job Job) (placement, error) {
	placed := placement{seat: s, environments: map[string]*environment{}}
	toolkit, err := r.toolkitSpecs(ctx, s, job)
	if err != nil {
		return placed, err
	}
	cases := job.Repro.Cases
	if len(cases) == 0 { // as when only needs are asked about
		cases = []repro.Case{{}}
	}
	unmet := map[repro.Need]bool{}
	for i, c := range cases {
		first := slices.IndexFunc(cases, func(other repro.Case) bool { return other.Packages.Equal(c.Packages) })
		if first < i {
			placed.environments[c.Name] = placed.environments[cases[first].Name]
			continue
		}
		env := r.bareEnvironment(r.gpusFor(job, s), s.toolkit, job.Repro)
		env.offer, env.want = offer{machine: s.Machine, preferences: s.preferences}, job.packagesOf(c, toolkit)
		hasOtherPackages := func(other repro.Case) bool { return !other.Packages.Equal(c.Packages) }
		env.cases = slices.DeleteFunc(slices.Clone(cases), hasOtherPackages)
		placed.environments[c.Name] = env
		lacks, err := r.lacks(ctx, env, job)
		if err != nil {
			return placed, err
		}
		placed.cause = cmp.Or(placed.cause, env.machine.Cause(lacks, job.Repro.Needs))
		for _, need := range lacks {
			unmet[need] = true
		}
	}
	placed.lacks = slices.DeleteFunc(job.needsWithToolkit(s.Machine), func(n repro.Need) bool { return !unmet[n] })
	return placed, nil
}
