package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	needtable "gpurepro/internal/needs"
	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// parallelProbes bounds the sandboxes that a repro's needs start at once.
const parallelProbes = 4

// A metNeed is remembered until something is installed or removed. One that is not met is probed
// again each time, so that the machine's owner need not restart anything after installing it.
type metNeed struct {
	need           repro.Need
	toolkit, stamp string
}

// Lacks returns the job's needs that its seat does not meet, as probed where its commands would run.
func (r *Runner) Lacks(ctx context.Context, job Job) ([]repro.Need, error) {
	_, lacks, err := r.chooseSeat(ctx, job)
	return lacks, err
}

// chooseSeat finds the job's seat. When the job names none, that is the first of those that lack the least.
func (r *Runner) chooseSeat(ctx context.Context, job Job) (best seat, lacks []repro.Need, err error) {
	if job.SandboxOnly && r.sandboxProblem != nil {
		return best, nil, fmt.Errorf("other people's code runs only in the sandbox, and %w", r.sandboxProblem)
	}
	err = errors.New("this machine has no such seat")
	for _, s := range r.seats {
		if job.Seat != "" && job.Seat != s.ID {
			continue
		}
		if job.Seat == "" && s.Problem != "" && job.Repro.Uses(s.gpu.API) {
			if best.ID == "" {
				err = fmt.Errorf("the GPU failed its health check (%s)", s.Problem)
			}
			continue
		}
		missing, probeErr := r.lacks(ctx, s, job)
		if probeErr != nil || len(missing) == 0 {
			return s, nil, probeErr
		}
		if best.ID == "" || len(missing) < len(lacks) {
			best, lacks, err = s, missing, nil
		}
	}
	return best, lacks, err
}

func (r *Runner) lacks(ctx context.Context, s seat, job Job) ([]repro.Need, error) {
	needs := job.Repro.Needs
	if job.Prebuilt != "" {
		needs = slices.DeleteFunc(slices.Clone(needs), func(need repro.Need) bool {
			return onlyToBuild(need, job.Repro, s.Machine)
		})
	}
	env := r.environment([]gpu.Device{s.gpu}, s.toolkit, job.Repro)
	met := make([]bool, len(needs))
	var probes errgroup.Group
	probes.SetLimit(parallelProbes)
	for i, need := range needs {
		probes.Go(func() (err error) {
			met[i], err = r.meets(ctx, s, need, env)
			return err
		})
	}
	err := probes.Wait()
	var lacks []repro.Need
	for i, need := range needs {
		if !met[i] {
			lacks = append(lacks, need)
		}
	}
	return lacks, err
}

func (r *Runner) meets(ctx context.Context, s seat, need repro.Need, env variables) (bool, error) {
	parsed, _ := needtable.Parse(string(need))
	if parsed.Probe == "" {
		return len(s.Machine.Lacks([]repro.Need{need})) == 0, nil
	}
	key := metNeed{need: need, toolkit: s.toolkit.Root, stamp: systemStamp(env)}
	if _, met := r.metNeeds.Load(key); met {
		return true, nil
	}
	_, err := r.runHelper(ctx, helperCommand{script: parsed.Probe, env: env.with(variables{"NEED": parsed.Value})})
	if _, unmet := errors.AsType[scriptError](err); unmet {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("looking for %s: %w", need.Describe(), err)
	}
	if !parsed.Volatile {
		r.metNeeds.Store(key, true)
	}
	return true, nil
}

// onlyToBuild reports whether programs that were built elsewhere can do without a need.
func onlyToBuild(need repro.Need, of *repro.Repro, m repro.Machine) bool {
	run := needtable.PrebuiltRun{NVIDIA: m.HasNVIDIA()}
	for _, c := range of.Cases {
		run.Commands = append(run.Commands, c.Run)
	}
	parsed, _ := needtable.Parse(string(need))
	return parsed.OnlyToBuild(run)
}
