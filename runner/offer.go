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
	o.machine.CPUOnly = maps.Clone(o.machine.CPUOnly)
	delete(o.machine.CPUOnly, api.Need)
	delete(o.preferences, api.Need)
	for _, test := range api.SelfTests {
		delete(o.machine.Unusable, test.Proves)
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
		// A later test needs less, so its cause lies nearer to the root.
		env.ruleOut(api.SelfTests[:i+1], outcome.Cause)
	}
}

// A testedDriver is a driver with what the self-test found when it was the only one.
type testedDriver struct {
	gpu.Driver
	gpu.Outcome
}

func (d testedDriver) hasGPU() bool { return d.Device != nil && d.Device.Kind == repro.GPUDevice }

// testDrivers tests each driver of a loader alone, so that one that crashes takes no other with it.
func testDrivers(ctx context.Context, t *tester, held gpu.Device) {
	var all, onGPU, onCPU []testedDriver
	var fault, absence string
	for _, driver := range t.env.drivers(t.api) {
		tested := testedDriver{Driver: driver, Outcome: t.outcome(ctx, t.api.Loader.Only(driver))}
		all = append(all, tested)
		switch {
		case tested.Failed:
			fault = cmp.Or(fault, tested.Cause)
		case tested.Device == nil:
			absence = cmp.Or(absence, tested.Cause)
		case !tested.BelongsTo(held):
			absence = t.api.Name + " would use another GPU than the one that the run holds"
		case tested.hasGPU():
			onGPU = append(onGPU, tested)
		default:
			onCPU = append(onCPU, tested)
		}
	}
	working := slices.Concat(onGPU, onCPU)
	for _, driver := range working {
		if !slices.Contains(t.env.machine.Devices, *driver.Device) {
			t.env.machine.Devices = append(t.env.machine.Devices, *driver.Device)
		}
	}
	if len(working) == 0 {
		t.env.ruleOut(t.api.SelfTests, cmp.Or(fault, absence))
		return
	}
	if len(onGPU) == 0 && t.env.machine.HasGPU() {
		cause := cmp.Or(fault, absence, "no installed "+t.api.Name+" driver serves the GPU")
		t.env.machine.CPUOnly = with(t.env.machine.CPUOnly, t.api.Need, cause)
	}
	t.env.preferences = with(t.env.preferences, t.api.Need, preferenceFor(ctx, t, working[0], all))
}

// preferenceFor hides the other drivers only where nothing less is sure to put the best one first.
func preferenceFor(ctx context.Context, t *tester, best testedDriver, all []testedDriver) variables {
	loader := t.api.Loader
	if len(all) == 1 && best.Registration != "" {
		if loader.First == nil {
			return nil
		}
		return loader.First(best.Driver) // Not every loader finds a registration that another does.
	}
	rival := func(other testedDriver) bool { return other.Driver != best.Driver && (other.hasGPU() || other.Failed) }
	if loader.First != nil && best.hasGPU() && !slices.ContainsFunc(all, rival) {
		first := loader.First(best.Driver)
		if got := t.outcome(ctx, first).Device; got != nil && *got == *best.Device {
			return first
		}
	}
	return loader.Only(best.Driver)
}
