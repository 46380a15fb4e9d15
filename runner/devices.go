package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// A deviceChoice is what a case's commands get first from each API that the repro needs.
type deviceChoice struct {
	devices   []repro.Device
	variables variables // that bring this about
}

// chooseDevices gives each case the best device of its environment, unless the repro chooses a driver itself.
func (r *run) chooseDevices(ctx context.Context) {
	r.choices = map[string]deviceChoice{}
	for _, api := range apis {
		if !r.job.Repro.Uses(api.Need) {
			continue
		}
		unknown := false
		for _, c := range r.job.Repro.Cases {
			env, choice := r.environments[c.Name], r.choices[c.Name]
			devices := env.machine.DevicesOf(api.Need)
			switch settings := choosingVariables(api, variables(r.job.Values).with(c.Env)); {
			case choosesInCode(api, r.job.Repro, c):
				devices, unknown = nil, true
			case len(settings) > 0:
				devices = nil
				if first := r.runner.testUnder(ctx, api, env, settings).Device; first != nil {
					devices = []repro.Device{*first}
				}
			default:
				choice.variables = choice.variables.with(env.preferences[api.Need])
			}
			choice.devices = append(choice.devices, devices[:min(len(devices), 1)]...)
			r.choices[c.Name] = choice
		}
		if cause := r.seat.Machine.WhyUntested(api.Need); cause != "" && r.job.Prebuilt != "" {
			r.journal.note("Nothing shows that the device works, since %s.", cause)
		}
		if unknown && r.seat.Machine.HasGPU() {
			r.journal.note("The repro's code chooses its own %s driver, so the device is not recorded.", api.Name)
		}
	}
}

// choosingVariables returns those of a case's variables that choose among the API's drivers.
func choosingVariables(api gpu.API, all variables) variables {
	maps.DeleteFunc(all, func(name, _ string) bool {
		return api.Loader == nil ||
			!slices.ContainsFunc(api.Loader.ChosenBy, func(start string) bool { return strings.HasPrefix(name, start) })
	})
	return all
}

// choosesInCode reports whether a case's commands or the sources may set such a variable.
func choosesInCode(api gpu.API, of *repro.Repro, c repro.Case) bool {
	if api.Loader == nil {
		return false
	}
	texts := slices.AppendSeq([][]byte{[]byte(c.Run)}, maps.Values(of.Sources()))
	return slices.ContainsFunc(texts, api.Loader.MaySet)
}

// testUnder runs the self-test on the device that comes first under some variables.
func (r *Runner) testUnder(ctx context.Context, api gpu.API, env *environment, settings variables) gpu.Outcome {
	t := r.newTester(api, api.SelfTests[0], env)
	defer t.close()
	return t.outcome(ctx, settings)
}

// testChosenDevices rules out an API if a case's own variables give it a device that does not work, or none. If they
// give it the CPU, that rules out the need for a GPU.
func (r *Runner) testChosenDevices(ctx context.Context, env *environment, job Job) {
	for _, api := range apis {
		if !job.Repro.Uses(api.Need) || len(env.machine.DevicesOf(api.Need)) == 0 {
			continue
		}
		for _, c := range env.cases {
			settings := choosingVariables(api, variables(job.Values).with(c.Env))
			if len(settings) == 0 || choosesInCode(api, job.Repro, c) {
				continue
			}
			under := fmt.Sprintf("with the variables of the case %s, ", c.Name)
			switch outcome := r.testUnder(ctx, api, env, settings); {
			case outcome.Device == nil:
				cause := under + cmp.Or(outcome.Cause, api.Name+" has no driver")
				env.machine.Unusable = with(maps.Clone(env.machine.Unusable), api.Need, cause)
			case !outcome.Device.IsGPU() && job.Repro.Uses(repro.NeedGPU):
				cause := under + api.Name + " runs on the CPU"
				env.machine.Unusable = with(maps.Clone(env.machine.Unusable), repro.NeedGPU, cause)
			}
		}
	}
}
