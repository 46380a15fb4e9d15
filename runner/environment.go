package runner

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/packages"
	"gpurepro/runner/internal/sandbox"
)

// maxDeclared is as much software as the evidence may list for a case.
const maxDeclared = 300

// An environment is where commands run: on the machine as it is, or with packages installed on top of it.
// Cases with the same packages share one.
type environment struct {
	want      repro.Packages        // a case's own, and a toolkit's if one is to be installed
	installed *packages.Environment // nil with no packages, and until they are installed

	cases []repro.Case // that run in it
	offer
	retrying  bool // self-tests do not trust their memory of finding no device
	toolkit   gpu.Toolkit
	variables variables
	declared  []repro.Software // what it is known to run on
	stamp     string           // for cache keys: it changes with the variables, the system's software and the lock
}

// bareEnvironment has no packages. The repro is nil for a probe of the machine.
func (r *Runner) bareEnvironment(gpus []gpu.Device, toolkit gpu.Toolkit, of *repro.Repro) *environment {
	env := &environment{toolkit: toolkit}
	env.setVariables(r.machineVariables(gpus, toolkit, of), repro.Lock{})
	return env
}

// setVariables leaves the choice of cards out of the stamp, so that cards of one architecture share their builds.
func (e *environment) setVariables(all variables, lock repro.Lock) {
	e.variables, e.stamp = all, cacheKey(all.with(gpuSelection(nil)), systemStamp(all), lock)
}

func (e *environment) mounts() []sandbox.Mount {
	if e.installed == nil {
		return nil
	}
	return []sandbox.Mount{e.installed.Mount}
}

// activate makes an environment use the packages that were installed for it, of which the case named some.
func (r *run) activate(ctx context.Context, e *environment, installed *packages.Environment, named repro.Packages) {
	e.installed = installed
	e.declared = namedSoftware(named, installed.Lock)
	toolkit, ownToolkit := cuda.InstalledToolkit(installed.Lock, installed.Mount.From, installed.Prefix)
	if ownToolkit {
		e.toolkit, e.machine.Toolkit = toolkit, toolkit.Version
		e.declare(repro.Software{Name: string(toolkit.API), Version: toolkit.Version})
	}
	e.setVariables(r.installedVariables(e.variables, installed, toolkit), installed.Lock)
	for _, api := range apis {
		ownDrivers := api.Loader != nil &&
			strings.HasPrefix(e.variables[api.Loader.DriversVariable], installed.Prefix+"/")
		if ownDrivers {
			e.declareDrivers(api.Loader.DriverPackages)
		}
		// With no device so far, the packages may have brought what was missing, such as a loader or a compiler.
		changed := ownToolkit && toolkit.API == api.Need || len(e.machine.DevicesOf(api.Need)) == 0
		if ownDrivers || changed && r.job.Repro.Uses(api.Need) {
			r.runner.testAPI(ctx, api, r.seat.gpu, e)
		}
	}
}

func (e *environment) declareDrivers(names []string) {
	pins := e.installed.Lock.Conda
	for _, driver := range names {
		if i := slices.IndexFunc(pins, func(pin repro.Pin) bool { return isPartOf(pin.Name, driver) }); i >= 0 {
			e.declare(repro.Software{Name: driver, Version: pins[i].Version})
		}
	}
}

// drivers lists those that an API's loader finds in the environment.
func (e *environment) drivers(api gpu.API) []gpu.Driver {
	if api.Loader == nil {
		return nil
	}
	return api.Loader.Drivers(e.variables, func(path string) string {
		if e.installed == nil || !sandbox.Within(path, e.installed.Prefix) {
			return path
		}
		// A package's link must not have us read a file of the owner's.
		folder, _ := filepath.EvalSymlinks(e.installed.Mount.From)
		target, _ := filepath.EvalSymlinks(folder + strings.TrimPrefix(path, e.installed.Prefix))
		if !sandbox.Within(target, folder) {
			return ""
		}
		return target
	})
}

// isPartOf reports whether a package is another, or one of its parts, as pocl-cpu is of pocl.
func isPartOf(name, whole string) bool { return strings.HasPrefix(name+"-", whole+"-") }

func (e *environment) declare(found ...repro.Software) {
	for _, software := range found {
		known := slices.ContainsFunc(e.declared, func(s repro.Software) bool { return s.Name == software.Name })
		if !known && software.IsBare() && len(e.declared) < maxDeclared {
			e.declared = append(e.declared, software)
		}
	}
}

// namedSoftware gives the installed version of each package that a manifest names.
func namedSoftware(named repro.Packages, lock repro.Lock) []repro.Software {
	var all environment
	find := func(source pkgspec.Source, specs []string, pins []repro.Pin) {
		for _, spec := range specs {
			name := source.Name(spec)
			if i := slices.IndexFunc(pins, func(pin repro.Pin) bool { return source.Name(pin.Name) == name }); i >= 0 {
				all.declare(repro.Software{Name: name, Version: pins[i].Version})
			}
		}
	}
	find(pkgspec.Conda, named.Conda, lock.Conda)
	find(pkgspec.Pip, named.Pip, slices.Concat(lock.Pip, lock.Conda)) // a conda package may stand in for a wheel
	return all.declared
}
