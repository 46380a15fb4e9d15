package runner

import (
	"cmp"
	"context"
	"slices"

	"gpurepro/runner/internal/gpu"
)

// A testedDriver is a driver with what the self-test found when it was the only one.
type testedDriver struct {
	gpu.Driver
	gpu.Outcome
	firstGPU variables // that it took to put the held GPU before the driver's others
}

func (d testedDriver) hasGPU() bool { return d.Device != nil && d.Device.IsGPU() }

// testDriver tests a driver alone, so that one that crashes takes no other with it.
func testDriver(ctx context.Context, t *tester, driver gpu.Driver, held gpu.Device) testedDriver {
	loader := t.api.Loader
	alone := variables(loader.Only(driver))
	tested := testedDriver{Driver: driver, Outcome: t.outcome(ctx, alone)}
	gaveSibling := tested.hasGPU() && !tested.BelongsTo(held) && tested.Device.Vendor == held.Maker
	if gaveSibling && loader.FirstGPU != nil {
		tested.firstGPU = loader.FirstGPU(held)
		tested.Outcome = t.outcome(ctx, alone.with(tested.firstGPU))
	}
	return tested
}

// testDrivers offers the devices of each of a loader's drivers that works.
func testDrivers(ctx context.Context, t *tester, held gpu.Device) {
	var all, onGPU, onCPU []testedDriver
	var ofOwnDriver, fault, anotherGPU, absence string // the causes, from the most telling to the least
	machine := &t.env.machine
	for _, driver := range t.env.drivers(t.api) {
		tested := testDriver(ctx, t, driver, held)
		all = append(all, tested)
		switch {
		case tested.Untested:
			machine.Untested = with(machine.Untested, t.api.Need, tested.Cause)
			return
		case tested.Device == nil && driver.IsFor(held):
			ofOwnDriver = cmp.Or(ofOwnDriver, tested.Cause)
		case tested.Failed:
			fault = cmp.Or(fault, tested.Cause)
		case tested.Device == nil:
			absence = cmp.Or(absence, tested.Cause)
		case !tested.BelongsTo(held):
			anotherGPU = t.api.Name + " would use another GPU than the one that the run holds"
		case tested.hasGPU():
			onGPU = append(onGPU, tested)
		default:
			onCPU = append(onCPU, tested)
		}
	}
	working, cause := slices.Concat(onGPU, onCPU), cmp.Or(ofOwnDriver, fault, anotherGPU, absence)
	for _, driver := range working {
		if !slices.Contains(machine.Devices, *driver.Device) {
			machine.Devices = append(machine.Devices, *driver.Device)
		}
	}
	if len(working) == 0 {
		t.env.ruleOut(t.api.SelfTests, cause)
		return
	}
	if len(onGPU) == 0 && machine.HasGPU() {
		cause = cmp.Or(cause, "no installed "+t.api.Name+" driver serves the GPU")
		machine.CPUOnly = with(machine.CPUOnly, t.api.Need, cause)
	}
	preference := preferenceFor(ctx, t, working[0], all).with(working[0].firstGPU)
	t.env.preferences = with(t.env.preferences, t.api.Need, preference)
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
