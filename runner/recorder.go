package runner

import (
	"cmp"
	"context"
	"fmt"

	"gpurepro/internal/match"
	"gpurepro/internal/words"
	"gpurepro/repro"
	"gpurepro/runner/internal/software"
	"gpurepro/runner/internal/step"
)

// A recorder runs steps, and turns each into the run's events.
type recorder struct {
	*run
	patterns       match.Patterns
	log, snapshots allowance
	artifactBytes  repro.Size // kept so far

	usesPython bool
	catalogs   map[*environment]*software.Catalog
	told       map[toldSoftware]bool
}

func newRecorder(r *run, plannedSteps int) *recorder {
	return &recorder{
		run:       r,
		patterns:  match.Compile(r.job.Repro),
		log:       newAllowance(int(r.job.Limits.Log), plannedSteps),
		snapshots: newAllowance(r.job.Limits.Snapshots, plannedSteps),

		usesPython: mayUsePython(r.job.Repro),
		catalogs:   map[*environment]*software.Catalog{},
		told:       map[toldSoftware]bool{},
	}
}

func (r *recorder) begin(begin repro.Begin) (number int) {
	r.declare(&begin)
	begin.Hidden = r.hiddenFrom(begin)
	if tooLarge(begin) {
		begin.Env = nil // the manifest still shows it
	}
	number = len(r.journal.record.Steps) + 1
	r.journal.add(repro.Event{Step: number, Begin: &begin})
	return number
}

// recordCached records a build that did not have to run.
func (r *recorder) recordCached(begin repro.Begin) (number int) {
	begin.Cached = true
	number = r.begin(begin)
	r.journal.add(repro.Event{Step: number, End: &repro.End{}})
	return number
}

// execute records a step from its Begin to its End. An error means that the step is no attempt: the
// run was interrupted, or we or the machine failed.
func (r *recorder) execute(ctx context.Context, request stepRequest) (number int, end repro.End, err error) {
	if err := ctx.Err(); err != nil {
		return 0, end, err
	}
	if !request.Build && needsQuiet(r.job.Repro) {
		defer r.runner.prefetcher.pause()()
	}
	if r.changeStep != nil {
		r.changeStep(&request)
	}
	number = r.begin(request.Begin)
	prepared := r.prepare(number, request)
	result, err := prepared.Run(ctx, r.runner.box)
	end = result.End
	if request.private {
		end = repro.End{
			Exit: end.Exit, Signal: end.Signal, Hung: end.Hung,
			Stopped: end.Stopped, StoppedAsAsked: end.StoppedAsAsked,
		}
	} else {
		end.Seen = r.newlySeen(request.Begin, result)
		r.spend(request, result)
		r.addNotes(request.Case, prepared.Matcher, result)
	}
	if request.onEnd != nil && err == nil {
		request.onEnd(&end, result)
	}
	if err == nil {
		request.artifacts.keep(number, &end)
	}
	err = cmp.Or(err, fitInEvent(&end))
	switch {
	case err == nil:
	case context.Cause(ctx) == errRunTime:
		end.Stopped = fmt.Sprintf("we ended it at the run's time limit of %s", r.job.Limits.RunTime)
	case context.Cause(ctx) == errStackTime, context.Cause(ctx) == errCodeTime:
		end.Stopped = context.Cause(ctx).Error()
	case ctx.Err() != nil:
		end.Stopped = "the run was cancelled"
	default:
		end.Stopped = r.runner.publicText(err)
	}
	if end.Stopped != "" {
		end.Exit, end.Signal, end.Hung, end.StoppedAsAsked = 0, "", false, false
	}
	r.journal.add(repro.Event{Step: number, Time: result.Ended, End: &end})
	return number, end, err
}

// fitInEvent shortens an End that is too large. It fails if that costs lines that a verdict needs.
func fitInEvent(end *repro.End) error {
	if !tooLarge(end) {
		return nil
	}
	end.NearMisses, end.Stacks = nil, nil
	if !tooLarge(end) {
		return nil
	}
	end.Matches = nil
	return fmt.Errorf("the lines that match the symptoms take more than %s", repro.Size(maxEventBytes))
}

func (r *recorder) spend(request stepRequest, result step.Result) {
	r.log.spend(result.LogBytes)
	r.snapshots.spend(result.Snapshots)
	if !request.planned() { // as many steps are still expected as before
		r.log.steps++
		r.snapshots.steps++
	}
}

func (r *recorder) addNotes(caseName string, matcher *match.Matcher, result step.Result) {
	for _, typo := range matcher.Typos() {
		r.journal.note("The pattern /%s/ %s, and so misses a line that %s printed. If that line is meant, write '%s'.",
			words.Clip(typo.Pattern, 300), typo.Flaw, caseName, words.Clip(typo.Meant, 600))
	}
	if result.Stragglers {
		r.journal.note("Some processes outlived the command of %s. We ended them a second later, "+
			"so if they matter, have the command wait for them.", caseName)
	}
	if result.KernelKill {
		r.journal.note("The kernel ran out of memory and killed a process while %s ran, "+
			"so that SIGKILL was probably the kernel's.", caseName)
	}
}
