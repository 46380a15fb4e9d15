package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"gpurepro/internal/toolkits"
	"gpurepro/internal/usage"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/repro/wire"
	"gpurepro/runner"
)

// A run's id comes from the server, and names a file here.
var validRunID = regexp.MustCompile(`^[a-z0-9]{1,64}$`)

// makeJob turns an offer into a job. It protects the owner, also from the server, so it takes
// nothing in the offer on trust. Its errors complete the sentence "The machine …".
func (a *agent) makeJob(ctx context.Context, offer wire.Offer, serverFeatures []repro.Feature) (runner.Job, error) {
	job := runner.Job{
		Seat:   offer.Seat,
		Kind:   offer.Kind.OrDiagnosis(offer.Diagnose),
		Limits: lowerLimits(a.Limits, offer.Limits),

		Toolkit: offer.Toolkit, Locks: offer.Locks, NoInstalls: a.installProblem != nil,
	}
	if toolkits.IsVersion(offer.Prefetch.Toolkit) {
		job.PrefetchToolkit = offer.Prefetch.Toolkit
	}
	if a.Accept == wire.AcceptApproved { // An agent that accepts only presets installs only toolkits.
		job.PrefetchPackages = offer.Prefetch.Packages[:min(len(offer.Prefetch.Packages), job.Limits.Cases)]
	}
	if !validRunID.MatchString(offer.Run) || a.seat(offer.Seat).ID != offer.Seat {
		return job, errors.New("was sent an offer that it does not understand")
	}
	if err := a.loadRepro(&job, offer); err != nil {
		return job, err
	}
	if err := a.allowShrink(&job, offer.ShrinkTime); err != nil {
		return job, err
	}
	if err := a.checkInstalls(job); err != nil {
		return job, err
	}
	if err := suitServer(&job, serverFeatures); err != nil {
		return job, err
	}
	if !slices.Contains(runner.Kinds(), job.Kind) {
		return job, fmt.Errorf("has an older agent, which must be upgraded for a run of the kind %.40q", job.Kind)
	}
	return job, a.checkNeeds(ctx, job)
}

func (a *agent) loadRepro(job *runner.Job, offer wire.Offer) error {
	var err error
	job.Repro, err = job.Limits.Admit(offer.Files)
	if err != nil {
		return fmt.Errorf("refuses the repro (%w)", err)
	}
	switch preset, isPreset := presets.WithHash(job.Repro.Hash); {
	case isPreset:
		job.Repro = preset.Repro
	case a.Accept == wire.AcceptApproved:
		job.SandboxOnly = true
	default:
		return errors.New("accepts only presets")
	}
	job.Values, err = job.Repro.Resolve(offer.Values)
	if err != nil {
		return fmt.Errorf("refuses the parameters (%w)", err)
	}
	return nil
}

// allowShrink holds a search to the owner's limits. Its candidates are nobody's reviewed code, even those of a preset.
func (a *agent) allowShrink(job *runner.Job, asked time.Duration) error {
	if job.Kind != repro.ShrinkRun {
		return nil
	}
	if a.Accept != wire.AcceptApproved {
		return errors.New("accepts only presets, and so does not shrink")
	}
	job.SandboxOnly = true
	job.ShrinkTime = min(cmp.Or(max(asked, 0), repro.DefaultShrinkTime), usage.MaxShrinkTime(job.Limits))
	return nil
}

// checkInstalls need not look at what an agent accepts: a preset names no packages, so it can get only a toolkit.
func (a *agent) checkInstalls(job runner.Job) error {
	if job.Repro.HasPackages() && a.installProblem != nil {
		return fmt.Errorf("does not install packages (%w)", a.installProblem)
	}
	if job.Toolkit != "" && !toolkits.IsVersion(job.Toolkit) {
		return errors.New("was asked for a version of CUDA that it does not understand")
	}
	for _, lock := range job.Locks {
		if err := lock.Check(); err != nil {
			return fmt.Errorf("refuses the report's lock (%w)", err)
		}
	}
	return nil
}

// suitServer is the one place that keeps a job from reporting what the server cannot take. It
// refuses a job that requires a feature which the server did not list. Evidence that the runner
// would add unasked must be switched off here, unless the server lists its feature.
func suitServer(job *runner.Job, serverFeatures []repro.Feature) error {
	required := wire.Required(job.Kind, job.Repro.Features())
	if missing := wire.Missing(required, serverFeatures); len(missing) > 0 {
		return fmt.Errorf("cannot report this run to a server that lacks the feature %.40q", missing[0])
	}
	// An older server would label the run with the machine's own toolkit, and not with an installed one.
	job.NoInstalls = job.NoInstalls || !slices.Contains(serverFeatures, "packages")
	job.NoArtifacts = !slices.Contains(serverFeatures, repro.FeatureArtifacts)
	return nil
}

func (a *agent) checkNeeds(ctx context.Context, job runner.Job) error {
	lacks, err := a.runner.Lacks(ctx, job)
	if err != nil {
		a.Log.Warn("probing a repro's needs", "error", err)
		return errors.New("could not check what the repro needs")
	}
	if len(lacks) > 0 {
		return errors.New("lacks " + a.seat(job.Seat).Machine.DescribeLacks(lacks, job.Repro.Needs))
	}
	return nil
}
