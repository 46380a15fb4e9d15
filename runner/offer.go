package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// An offer is what the self-tests found of the APIs, in one environment.
type offer struct {
	machine repro.Machine // with the toolkit and the drivers that the environment's commands get
	// preferences has, for an API with several drivers, the variables that put its best device first.
	preferences map[repro.Need]variables
}

// forget takes one API out of the offer. Offers are copied freely, so it changes nothing that another may share.
func (o *offer) forget(api gpu.API) {
	ofAPI := func(d repro.Device) bool { return d.API == api.Need }
	o.machine.Devices = slices.DeleteFunc(append([]repro.Device{}, o.machine.Devices...), ofAPI)
	o.machine.Unusable, o.preferences = maps.Clone(o.machine.Unusable), maps.Clone(o.preferences)
	o.machine.CPUOnly, o.machine.Untested = maps.Clone(o.machine.CPUOnly), maps.Clone(o.machine.Untested)
	delete(o.machine.CPUOnly, api.Need)
	delete(o.preferences, api.Need)
	for _, test := range api.SelfTests {
		delete(o.machine.Unusable, test.Proves)
		delete(o.machine.Untested, test.Proves)
	}
}

// ruleOut does nothing with no cause.
func (o *offer) ruleOut(tests []gpu.SelfTest, cause string) {
	for _, test := range tests {
		if cause != "" {
			o.machine.Unusable = with(o.machine.Unusable, test.Proves, cause)
		}
	}
}

func with[V any](values map[repro.Need]V, key repro.Need, value V) map[repro.Need]V {
	if values == nil {
		values = map[repro.Need]V{}
	}
	values[key] = value
	return values
}

// testAPI makes an environment's offer say what an API does there, for commands that hold a GPU, or none.
func (r *Runner) testAPI(ctx context.Context, api gpu.API, held gpu.Device, env *environment) {
	env.forget(api)
	switch {
	case api.Loader != nil:
		t := r.newTester(api, api.SelfTests[0], env)
		defer t.close()
		if api.Listing != nil {
			api.Listing.Record(t.listing(ctx), &env.machine)
		}
		testDrivers(ctx, t, held)
	case held.API == api.Need:
		r.testOwnGPU(ctx, api, env)
	case held.Maker == api.Maker:
		env.ruleOut(api.SelfTests, api.Name+"'s driver does not support the GPU")
	case api.WhyNoGPU != nil && !slices.ContainsFunc(r.gpus, func(d gpu.Device) bool { return d.API == api.Need }):
		env.ruleOut(api.SelfTests, api.WhyNoGPU())
	}
}

// testOwnGPU goes through the tests of an API that comes with the GPU, until one passes.
func (r *Runner) testOwnGPU(ctx context.Context, api gpu.API, env *environment) {
	for i, test := range api.SelfTests {
		if test.UsesToolkit && env.toolkit.API != api.Need {
			continue
		}
		t := r.newTester(api, test, env)
		outcome := t.outcome(ctx, nil)
		t.close()
		if outcome.Device != nil {
			outcome.Device.Driver = cmp.Or(outcome.Device.Driver, env.machine.Driver)
			env.machine.Devices = append(env.machine.Devices, *outcome.Device)
			return
		}
		if outcome.Untested {
			// A GPU that is among the devices has already shown through another API that it works.
			if !slices.ContainsFunc(env.machine.Devices, repro.Device.IsGPU) {
				env.machine.Untested = with(env.machine.Untested, test.Proves, outcome.Cause)
			}
			return
		}
		// A later test needs less, so its cause lies nearer to the root.
		env.ruleOut(api.SelfTests[:i+1], outcome.Cause)
	}
}
