package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	needtable "gpurepro/internal/needs"
	"gpurepro/internal/toolkits"
	"gpurepro/repro"
	"gpurepro/runner/internal/gpu/cuda"
)

// parallelProbes bounds the sandboxes that a repro's needs start at once.
const parallelProbes = 4

// A metNeed is remembered until something is installed or removed. One that is not met is probed
// again each time, so that the machine's owner need not restart anything after installing it.
type metNeed struct {
	need  repro.Need
	stamp string
}

// needsOn leaves out what programs that were built elsewhere can do without.
func (j Job) needsOn(machine repro.Machine) []repro.Need {
	run := needtable.PrebuiltRun{NVIDIA: machine.MayRunCUDA()}
	for _, c := range j.Repro.Cases {
		run.Commands = append(run.Commands, c.Run)
	}
	return slices.DeleteFunc(slices.Clone(j.Repro.Needs), func(need repro.Need) bool {
		parsed, _ := needtable.Parse(string(need))
		return j.Prebuilt != "" && parsed.OnlyToBuild(run)
	})
}

// toolkitNeed spells the job's Toolkit as a need. Unlike one in a manifest, it asks for no GPU.
func (j Job) toolkitNeed() repro.Need { return repro.NeedCUDA + "==" + repro.Need(j.Toolkit) }

func (j Job) needsWithToolkit(machine repro.Machine) []repro.Need {
	needs := j.needsOn(machine)
	if j.Toolkit != "" && !slices.Contains(needs, j.toolkitNeed()) {
		return append(needs, j.toolkitNeed())
	}
	return needs
}

// lacks returns the needs that an environment does not meet, and declares the software that meets the others.
// While its packages are still to be installed, it passes over the needs that they may meet.
func (r *Runner) lacks(ctx context.Context, env *environment, job Job) ([]repro.Need, error) {
	pending := env.installed == nil && !env.want.IsZero()
	needs := slices.DeleteFunc(job.needsOn(env.machine), func(n repro.Need) bool { return pending && env.mayMeet(n) })
	met, found := make([]bool, len(needs)), make([]repro.Software, len(needs))
	var probes errgroup.Group
	probes.SetLimit(parallelProbes)
	for i, need := range needs {
		probes.Go(func() (err error) {
			met[i], found[i], err = r.meets(ctx, need, env)
			return err
		})
	}
	err := probes.Wait()
	env.declare(found...)
	var lacks []repro.Need
	if !pending {
		r.testChosenDevices(ctx, env, job)
	}
	ruledOut := env.machine.Lacks(needs)
	// Packages may bring what a self-test lacks. Prebuilt programs are for machines that have none of that.
	mustBeTested := !pending && job.Prebuilt == ""
	for i, need := range needs {
		untested := mustBeTested && env.machine.WhyUntested(need) != ""
		if !met[i] || untested || slices.Contains(ruledOut, need) {
			lacks = append(lacks, need)
		}
	}
	bounds, named := toolkits.Wanted(nil, job.Toolkit)
	if named && !bounds.Allow(env.machine.Toolkit) && !(pending && cuda.BringsToolkit(env.want)) {
		lacks = append(lacks, job.toolkitNeed())
	}
	return lacks, err
}

// mayMeet reports whether installing the environment's packages could decide a need.
func (e *environment) mayMeet(need repro.Need) bool {
	if parsed, _ := needtable.Parse(string(need)); parsed.Probe != "" || e.machine.WhyUntested(need) != "" {
		return true
	}
	kind, _ := need.Split()
	if repro.Need(kind) == repro.NeedCUDA {
		return e.machine.MayRunCUDA() && cuda.BringsToolkit(e.want)
	}
	for _, api := range apis {
		if api.Loader == nil || need != api.Need && (need != repro.NeedGPU || !e.machine.HasGPU()) {
			continue
		}
		for _, whole := range slices.Concat(api.Loader.DriverPackages, api.Loader.Packages) {
			if slices.ContainsFunc(e.want.Names(), func(name string) bool { return isPartOf(name, whole) }) {
				return true
			}
		}
	}
	return false
}

// meets runs a need's probe, and is true if it has none. It also returns the distribution behind a Python module.
func (r *Runner) meets(ctx context.Context, need repro.Need, env *environment) (bool, repro.Software, error) {
	var found repro.Software
	parsed, _ := needtable.Parse(string(need))
	if parsed.Probe == "" {
		return true, found, nil
	}
	key := metNeed{need: need, stamp: env.stamp}
	if _, met := r.metNeeds.Load(key); met {
		return true, found, nil
	}
	probe := helperCommand{script: parsed.Probe, env: env, variables: variables{"NEED": parsed.Value}}
	output, err := r.runHelper(ctx, probe)
	if _, unmet := errors.AsType[scriptError](err); unmet {
		return false, found, nil
	}
	if err != nil {
		return false, found, fmt.Errorf("looking for %s: %w", need.Describe(), err)
	}
	if !parsed.Volatile {
		r.metNeeds.Store(key, true)
	}
	found.Name, found.Version = needtable.Distribution(output)
	bounds := parsed.Bounds()
	return len(bounds) == 0 || bounds.Allow(found.Version), found, nil
}
