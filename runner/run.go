package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/match"
	"gpurepro/internal/suspects"
	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
)

// A Job is one run to make.
type Job struct {
	Repro    *repro.Repro
	Values   repro.Values // a parameter that is left out has its default
	Seat     string       // its ID; when empty, the runner picks one that fits
	MoreGPUs []int        // for a repro that needs several; when empty, the runner picks them
	Limits   repro.Limits // the zero value means the defaults

	Kind        repro.RunKind // one of Kinds
	Diagnose    bool          // makes a diagnosis of a job that has no Kind
	Prebuilt    string        // a folder that stands in for the build
	SandboxOnly bool          // the code is someone else's
}

var errRunTime = errors.New("the run's time is up")

// A run is a job under way. It is used by one goroutine, except for its journal.
type run struct {
	*Runner
	Job
	*journal
	seat     seat
	env      variables
	patterns match.Patterns
	// root holds the folders of each step in turn. It keeps its name, which a build may have written down.
	root string

	log, snapshots allowance
	prebuilt       *cache.Entry
	shared         map[string]*build // by cache key
	latest         map[string]*build // of each case, for its traced attempt
	stamp          string            // what the keys of all its builds share
}

// Run makes the job's events and passes them to emit, one at a time, ending with a Finish. Whatever
// the repro does, and whatever goes wrong on this machine, is in those events. An error is either
// emit's own, which ends the run, or a *repro.Problem with the job, which comes before any event.
func (r *Runner) Run(ctx context.Context, job Job, emit func(repro.Event) error) (err error) {
	job.Kind = job.Kind.OrDiagnosis(job.Diagnose)
	if _, known := plans[job.Kind]; !known {
		return &repro.Problem{Message: fmt.Sprintf("this version of gpurepro cannot do a run of the kind %q; update it", job.Kind)}
	}
	if job.Values, err = job.Repro.Resolve(job.Values); err != nil {
		return err
	}
	if job.Limits == (repro.Limits{}) {
		job.Limits = repro.DefaultLimits()
	}
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	ctx, cancel := context.WithTimeoutCause(ctx, job.Limits.RunTime, errRunTime)
	defer cancel()
	x := &run{
		Runner: r, Job: job, journal: newJournal(job, emit, abort), patterns: match.Compile(job.Repro), root: r.box.NewRoot(),
		shared: map[string]*build{}, latest: map[string]*build{},
	}
	defer x.closeBuilds()
	if err := x.packPrebuilt(); err != nil {
		return err
	}
	finish, err := x.carryOut(ctx)
	switch {
	case err == nil:
	case context.Cause(ctx) == errRunTime:
		finish = repro.Finish{State: repro.Errored, Reason: fmt.Sprintf("The run reached its time limit of %s.", job.Limits.RunTime)}
	case ctx.Err() != nil:
		finish = repro.Finish{State: repro.Cancelled, Reason: "The run was cancelled."}
	default:
		finish = repro.Finish{State: repro.Errored, Reason: "The run could not go on: " + x.public(err) + "."}
	}
	x.add(repro.Event{Finish: &finish})
	return x.failure
}

func (x *run) carryOut(ctx context.Context) (finish repro.Finish, err error) {
	finish.State = repro.Finished
	if x.seat, finish.Lacks, err = x.place(ctx, x.Job); err != nil {
		return finish, err
	}
	x.start(ctx)
	if len(finish.Lacks) > 0 {
		return finish, nil
	}
	if healthy, needed := len(x.selectors()), x.Repro.GPUs(); healthy < needed {
		return finish, fmt.Errorf("only %d of the %d GPUs that it needs passed their health check", healthy, needed)
	}
	for _, c := range x.Repro.Cases {
		if err := x.repeat(ctx, c, suspects.Suspect{}, c.Repeat); err != nil {
			return finish, err
		}
	}

	// The verdict is settled. Only a cancellation can take it away now.
	what := plans[x.Kind].name
	switch err = plans[x.Kind].proceed(x, ctx); {
	case err == nil:
	case context.Cause(ctx) == errRunTime:
		x.note("The %s is incomplete, because the run reached its time limit of %s.", what, x.Limits.RunTime)
	case ctx.Err() != nil:
		return finish, err
	default:
		x.note("The %s is incomplete: %s.", what, x.public(err))
	}
	finish.Incomplete = err != nil
	return finish, nil
}

func (x *run) start(ctx context.Context) {
	machine := x.seat.Machine
	x.env = x.environment(x.seat, x.Repro)
	if machine.GPU != "" {
		x.env["CUDA_VISIBLE_DEVICES"] = strings.Join(x.selectors(), ",")
		if shared, known := x.gpusJustInUse(ctx)[x.seat.GPU]; known {
			machine.GPUShared = &shared
		}
	}
	steps := x.plannedSteps()
	x.log, x.snapshots = newAllowance(int(x.Limits.Log), steps), newAllowance(x.Limits.Snapshots, steps)
	x.add(repro.Event{Start: &repro.Start{Machine: machine, Prebuilt: x.Prebuilt != ""}})
}

func (x *run) selectors() []string {
	selectors := []string{x.seat.gpu.Selector}
	for _, gpu := range x.gpusLike(x.seat.gpu) {
		chosen := slices.Contains(x.MoreGPUs, gpu.Index) || len(x.MoreGPUs) == 0 && gpu.Problem == ""
		if chosen && gpu.Index != x.seat.GPU && len(selectors) < x.Repro.GPUs() {
			selectors = append(selectors, gpu.Selector)
		}
	}
	return selectors
}

// plannedSteps is an estimate, by which the evidence limits are shared out.
func (x *run) plannedSteps() int {
	steps := 0
	for _, c := range x.Repro.Cases {
		steps += c.Repeat
		if c.Build != "" && c.Run != "" && c.JudgesBuild() {
			steps += c.Repeat
		}
	}
	if x.Kind == repro.DiagnosisRun {
		return steps + len(suspects.All())*maxTries
	} else if x.Repro.Trace {
		return steps + len(x.Repro.Cases)
	}
	return steps
}

func (x *run) repeat(ctx context.Context, c repro.Case, suspect suspects.Suspect, times int) error {
	for number := 1; number <= times; number++ {
		if again, err := x.attempt(ctx, c, suspect, number); err != nil || !again {
			return err
		}
	}
	return nil
}

// attempt executes a case once, and reports whether doing so again could give another result.
func (x *run) attempt(ctx context.Context, c repro.Case, suspect suspects.Suspect, number int) (again bool, err error) {
	trial := repro.Trial{Purpose: repro.Purpose{Case: c.Name, Suspect: suspect.Name}}
	built, err := x.build(ctx, c, suspect, number)
	if err != nil {
		return false, err
	}
	if trial.Build = built.step; !built.failed && c.Run != "" {
		if trial.Run, _, err = x.execute(ctx, x.runStep(c, suspect, number, built)); err != nil {
			return false, err
		}
	}
	x.add(repro.Event{Attempt: &trial})
	return !built.failed || c.JudgesBuild(), nil
}

func (x *run) runStep(c repro.Case, suspect suspects.Suspect, number int, built *build) step {
	return step{
		Begin: repro.Begin{
			Purpose: repro.Purpose{Case: c.Name, Suspect: suspect.Name}, Attempt: number,
			Command: suspect.Command(c.Run), Env: suspect.Apply(variables(x.Values).with(c.Env)),
		},
		files: x.filesOf(built),
	}
}

// public words an error for the evidence.
func (x *run) public(err error) string {
	text := x.redactor.String(err.Error())
	return strings.TrimSuffix(strings.ToValidUTF8(text[:min(len(text), 1000)], ""), ".")
}
