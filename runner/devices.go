package runner

import (
	"context"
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
				devices = r.runner.firstDevice(ctx, api, env, settings)
			default:
				choice.variables = choice.variables.with(env.preferences[api.Need])
			}
			choice.devices = append(choice.devices, devices[:min(len(devices), 1)]...)
			r.choices[c.Name] = choice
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

// firstDevice returns the device that comes first under some variables, if that passes the self-test.
func (r *Runner) firstDevice(ctx context.Context, api gpu.API, env *environment, settings variables) []repro.Device {
	t := r.newTester(api, api.SelfTests[0], env)
	defer t.close()
	if device := t.outcome(ctx, settings).Device; device != nil {
		return []repro.Device{*device}
	}
	return nil
}
