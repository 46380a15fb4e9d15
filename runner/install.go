package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gpurepro/internal/match"
	"gpurepro/repro"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/gpu/cuda"
	"gpurepro/runner/internal/packages"
)

// installAll makes the run's environments, and probes the repro's needs in each. If this machine cannot run the
// repro after all, it says why in finish.
func (r *recorder) installAll(ctx context.Context, finish *repro.Finish) error {
	ctx, cancel := withInstallLimit(ctx, r.job.Limits)
	defer cancel()
	for _, c := range r.job.Repro.Cases {
		env := r.environments[c.Name]
		if env.want.IsZero() || env.installed != nil {
			continue
		}
		if err := r.runner.whyNoInstalls(r.job); err != nil {
			finish.Unsolvable = err.Error() + "."
			return nil
		}
		err := r.install(ctx, c, env)
		failure, _ := errors.AsType[*packages.Error](err)
		if packages.Is(err, packages.Unsolvable) || packages.Is(err, packages.MissingTool) {
			finish.Unsolvable = r.runner.publicText(errors.New(failure.Reason)) + "."
			return nil
		}
		if failure != nil && failure.Detail != "" && r.runner.options.OnInstallFailure != nil {
			r.runner.options.OnInstallFailure(failure.Detail)
		}
		if err == nil {
			finish.Lacks, err = r.runner.lacks(ctx, env, r.job)
		}
		if err != nil {
			finish.Lacks = nil
			return cmp.Or(context.Cause(ctx), err)
		}
		if len(finish.Lacks) > 0 {
			if cause := env.machine.Cause(finish.Lacks, r.job.Repro.Needs); cause != "" {
				finish.Cause = "with the repro's packages, " + cause
			}
			return nil
		}
	}
	return nil
}

// install records the step that makes an environment, under the first case that has it.
func (r *recorder) install(ctx context.Context, c repro.Case, env *environment) (err error) {
	constraints := r.job.lockFor(c, env.want)
	installed := r.runner.installer.Cached(env.want, constraints)
	essential, hasExtras := cuda.WithoutExtras(env.want, c.Packages, r.job.Repro.Needs)
	if installed == nil && hasExtras {
		installed = r.runner.installer.Cached(essential, constraints)
	}
	number := r.begin(repro.Begin{
		Purpose: repro.Purpose{Case: c.Name}, Install: true, Build: true, Cached: installed != nil,
		Command: describeInstall(env.want),
	})
	var end repro.End
	if installed == nil {
		r.logInstall(number, &end, func(log io.Writer) {
			installed, err = r.runner.installer.Install(ctx, env.want, constraints, log)
			if packages.Is(err, packages.DiskFull) && r.runner.evictAll() {
				fmt.Fprintln(log, "The disk is full, so trying again with the caches emptied")
				installed, err = r.runner.installer.Install(ctx, env.want, constraints, log)
			}
			if hasExtras && packages.Is(err, packages.Unsolvable) {
				fmt.Fprintln(log, "That cannot be solved, so trying without CUPTI and the disassemblers")
				installed, err = r.runner.installer.Install(ctx, essential, constraints, log)
			}
			if failure, ok := errors.AsType[*packages.Error](err); ok {
				fmt.Fprintf(log, "Failed, since %s\n", failure)
			}
		})
	}
	switch {
	case err == nil:
		if r.isLastToInstall(env) {
			r.prefetchOnce() // The network would be idle during the self-tests of the environment's drivers.
		}
		r.activate(ctx, env, installed, c.Packages)
		end.Lock = &installed.Lock
		end.Runtimes = &repro.Runtimes{Toolkit: env.machine.Toolkit, OpenCL: env.machine.OpenCL}
	case packages.Is(err, packages.TimeLimit):
		end.Stopped = "we ended it at the time limit for installs"
	case ctx.Err() != nil:
		end.Stopped = "the run was cancelled"
	default:
		end.Exit = 1
	}
	r.journal.add(repro.Event{Step: number, End: &end})
	if err == nil && !installed.KeptConstraints {
		r.journal.note("The report's locked versions cannot be installed on this machine, so the packages of %s "+
			"were solved afresh and may differ.", c.Name)
	}
	return err
}

func (r *run) isLastToInstall(env *environment) bool {
	for _, other := range r.environments {
		if other != env && !other.want.IsZero() && other.installed == nil {
			return false
		}
	}
	return true
}

// logInstall makes what an install writes the output of a step, as it comes.
func (r *recorder) logInstall(number int, end *repro.End, install func(io.Writer)) {
	send := func(at time.Duration, output repro.Output) {
		r.journal.add(repro.Event{Step: number, Time: at, Output: &output})
	}
	noSymptoms := match.Patterns{}.For(repro.Begin{})
	log := capture.New(repro.Size(r.log.share()/4), r.runner.redactor, noSymptoms, r.journal.now, send)
	install(log.Stdout())
	r.log.left -= int(log.Close(end))
}

// describeInstall stands where other steps have their command.
func describeInstall(want repro.Packages) string {
	var parts []string
	if len(want.Conda) > 0 {
		parts = append(parts, strings.Join(want.Conda, ", ")+" from conda-forge")
	}
	if len(want.Pip) > 0 {
		parts = append(parts, strings.Join(want.Pip, ", ")+" from PyPI")
	}
	return "install " + strings.Join(parts, ", and ")
}

// declare adds the software and devices of a step's case if no earlier step has, which keeps many attempts small.
func (r *run) declare(begin *repro.Begin) {
	told := slices.ContainsFunc(r.journal.record.Steps, func(s *repro.Step) bool {
		return s.Case == begin.Case && !s.Install
	})
	if !told && !begin.Install {
		begin.Declared, begin.Devices = r.environments[begin.Case].declared, r.choices[begin.Case].devices
	}
}
