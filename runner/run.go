package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/internal/toolkits"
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
	// Repository, if set, has files that the repro is built and run among. No build of such a job is cached.
	Repository *RepositoryCopy

	// ShrinkTime is how long the search of a repro.ShrinkRun may last, within Limits.RunTime.
	// Zero means repro.DefaultShrinkTime.
	ShrinkTime time.Duration

	// Toolkit, if set, is the version of CUDA to use, such as 12.4: one of the machine's own that begins so, or
	// else an installed one. The run's Machine names it.
	Toolkit string
	// PrefetchPackages and PrefetchToolkit are what the next run of a sweep will install. They are installed
	// meanwhile, but never beside an attempt whose symptom is a time.
	PrefetchPackages []repro.Packages
	PrefetchToolkit  string

	// Locks are those of an earlier run. They constrain the solve, unless this machine cannot keep them.
	Locks []repro.Lock
	// NoInstalls holds this job to what the machine has, whatever its owner allows.
	NoInstalls bool
	// NoArtifacts leaves out artifacts and generated code, for a reader that does not know their events.
	NoArtifacts bool
}

// errRunTime is the cause with which a run's context ends at its time limit.
var errRunTime = errors.New("the run's time is up")

// A run is what the parts of a job under way share. A plan asks an attempter for attempts, which gets their folders
// from a builder, and both have a recorder run their steps. One goroutine uses them all, except for the journal.
type run struct {
	runner  *Runner
	job     Job
	journal *journal
	// root holds the folders of each step in turn. It keeps its name, which a build may have written down.
	root         string
	prebuilt     *cache.Entry // stands in for every build, unless it is nil
	inRepository *cache.Entry // stands in for the sources, unless it is nil

	// grantedTime is added to the run's limit for debuggers that run between deciding attempts.
	grantedTime atomic.Int64
	prefetching sync.Once
	// changeStep is set only for a candidate of a shrink, and is shown each step before it runs.
	changeStep func(*stepRequest)

	placement                         // set once the run has started
	choices   map[string]deviceChoice // by case; set once its packages are installed
}

// Run makes the job's events and passes them to emit, one at a time, ending with a Finish. Whatever
// the repro does, and whatever goes wrong on this machine, is in those events. An error is either
// emit's own, which ends the run, or a *repro.Problem with the job, which comes before any event.
func (r *Runner) Run(ctx context.Context, job Job, emit func(repro.Event) error) error {
	job, err := job.withDefaults()
	if err != nil {
		return err
	}
	plan, err := planFor(job.Kind)
	if err != nil {
		return err
	}
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	journal := newJournal(job, emit, abort)
	prebuilt, err := r.packPrebuilt(job)
	if err != nil {
		return err
	}
	defer prebuilt.Close()
	inRepository, err := r.packRepository(job)
	if err != nil {
		return err
	}
	defer inRepository.Close()

	run := &run{runner: r, job: job, journal: journal, root: r.box.NewRoot(), prebuilt: prebuilt}
	run.inRepository = inRepository
	finish, err := run.carryOut(ctx, plan)
	switch {
	case err == nil:
	case err == errRunTime:
		reason := fmt.Sprintf("The run reached its time limit of %s.", job.Limits.RunTime)
		finish = repro.Finish{State: repro.Errored, Reason: reason}
	case ctx.Err() != nil:
		finish = repro.Finish{State: repro.Cancelled, Reason: "The run was cancelled."}
	default:
		finish = repro.Finish{State: repro.Errored, Reason: "The run could not go on: " + r.publicText(err) + "."}
		finish.MachineFault = isMachineFault(err)
	}
	journal.add(repro.Event{Finish: &finish})
	return journal.failure
}

func (j Job) withDefaults() (Job, error) {
	j.Kind = j.Kind.OrDiagnosis(j.Diagnose)
	if j.Limits == (repro.Limits{}) {
		j.Limits = repro.DefaultLimits()
	}
	if j.Toolkit != "" && !toolkits.IsVersion(j.Toolkit) {
		return j, &repro.Problem{Message: fmt.Sprintf("%.40q is not a version of CUDA, such as 12.4", j.Toolkit)}
	}
	values, err := j.Repro.Resolve(j.Values)
	j.Values = values
	return j, err
}

func (r *run) carryOut(ctx context.Context, plan plan) (repro.Finish, error) {
	finish := repro.Finish{State: repro.Finished}
	if err := r.start(ctx); err != nil || len(r.lacks) > 0 {
		finish.Lacks, finish.Cause = r.lacks, r.cause
		return finish, err
	}
	defer r.releaseEnvironments()
	attempts := newAttempter(r, verdictSteps(r.job.Repro)+plan.steps(r.job.Repro))
	defer attempts.close()
	if err := attempts.steps.installAll(ctx, &finish); err != nil || len(finish.Lacks) > 0 || finish.Unsolvable != "" {
		return finish, err
	}

	r.chooseDevices(ctx)
	r.prefetchOnce()

	// Installs have a time limit of their own, so the run's begins here.
	limit := func() time.Duration { return r.job.Limits.RunTime + time.Duration(r.grantedTime.Load()) }
	ctx, cancel := awake.WithGrowingTimeout(ctx, limit, errRunTime)
	defer cancel()
	if err := attempts.repeatAll(ctx); err != nil {
		return finish, cmp.Or(context.Cause(ctx), err)
	}

	// The verdict is settled. Only a cancellation can take it away now.
	if err := takeStacks(ctx, attempts); err != nil {
		return finish, err
	}
	if err := keepCode(ctx, attempts, r.job.Repro.Cases, noSuspect); err != nil {
		return finish, err
	}
	err := plan.carryOut(ctx, attempts)
	switch {
	case err == nil:
	case context.Cause(ctx) == errRunTime:
		r.journal.note("The %s is incomplete, because the run reached its time limit of %s.",
			plan.name, r.job.Limits.RunTime)
	case ctx.Err() != nil:
		return finish, err
	default:
		r.journal.note("The %s is incomplete: %s.", plan.name, r.runner.publicText(err))
	}
	finish.Incomplete = err != nil
	return finish, nil
}

// start gives the run its placement and its first event.
func (r *run) start(ctx context.Context) error {
	placed, err := r.runner.place(ctx, r.job)
	if err != nil {
		return machineFault{error: err}
	}
	r.placement = placed
	machine := r.seat.Machine
	if machine.HasGPU() {
		if work, known := r.runner.otherWorkAtStart(ctx, r.seat.GPU); known {
			machine.GPUShared = new(work != "")
		}
	}
	r.journal.add(repro.Event{Start: &repro.Start{Machine: machine, Prebuilt: r.prebuilt != nil}})
	if r.job.Repository != nil {
		r.journal.note("The repro ran among the files of a repository, which are not part of it.")
	}
	usable, needed := len(r.runner.gpusFor(r.job, r.seat)), r.job.Repro.GPUs()
	if len(r.lacks) == 0 && usable < needed {
		const format = "only %d of the %d GPUs that it needs passed their self-test and health check"
		return machineFault{error: fmt.Errorf(format, usable, needed)}
	}
	if len(r.lacks) > 0 && !r.runner.options.InstallPackages && r.job.couldInstallToolkitOn(r.seat) {
		r.journal.note("With --install-packages, gpurepro installs a CUDA toolkit that suits this machine.")
	}
	return nil
}

func (r *run) releaseEnvironments() {
	for _, env := range r.environments {
		env.installed.Close()
		env.installed = nil // other cases may share it
	}
}
