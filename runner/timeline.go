package runner

import (
	"bufio"
	"context"
	"io"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/gpu"
	"gpurepro/runner/internal/trace"
)

// A traced command has these folders too.
const (
	tracersDir = "/tracers" // with a folder for each tracer
	recordsDir = "/records" // where the tracers write
)

// A timeline is the plan of an ordinary run. It gives each case one more attempt, with tracers loaded.
type timeline struct {
	*run
	attempts *attempter
	tracers  []tracer // for the case that is being traced
	spans    allowance
}

// A tracer is an API's tracing library, built in a case's environment.
type tracer struct {
	api     gpu.API
	library *cache.Entry
}

func (t tracer) folder() string { return tracersDir + "/" + string(t.api.Need) }

func timelineSteps(of *repro.Repro) int {
	if !of.Trace {
		return 0
	}
	return len(of.Cases)
}

func recordTimeline(ctx context.Context, attempts *attempter) error {
	t := timeline{run: attempts.run, attempts: attempts}
	for _, api := range apis {
		if api.Tracer == nil && t.job.Repro.Uses(api.Need) {
			t.journal.note("There is no timeline of %s calls, because gpurepro does not trace them.", api.Name)
		}
	}
	var cases []repro.Case
	for _, c := range t.job.Repro.Cases {
		switch {
		case !t.wanted() || c.Run == "" || attempts.builds.latestOf(c).failed:
		case len(c.Symptoms) == 0 && t.alwaysHung(c):
			t.journal.note("There is no timeline of %s yet, because it would take another timeout. "+
				"A run with a symptom has one.", c.Name)
		default:
			cases = append(cases, c)
		}
	}
	t.spans = newAllowance(t.job.Limits.Spans, len(cases))
	for _, c := range cases {
		if err := t.traceCase(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// wanted reports whether the manifest asks for a timeline, of an API that has a tracer.
func (t *timeline) wanted() bool { return t.job.Repro.Trace && slices.ContainsFunc(apis, t.traces) }

func (t *timeline) traces(api gpu.API) bool { return api.Tracer != nil && t.job.Repro.Uses(api.Need) }

// alwaysHung reports whether each of a case's attempts was still running at the timeout.
func (t *timeline) alwaysHung(c repro.Case) bool {
	return !slices.ContainsFunc(t.journal.record.Steps, func(s *repro.Step) bool {
		return s.Purpose == repro.Purpose{Case: c.Name} && !s.Build && !s.Install && !s.End.Hung
	})
}

func (t *timeline) buildTracers(ctx context.Context, env *environment) {
	t.tracers = nil
	for _, api := range apis {
		if !t.traces(api) {
			continue
		}
		library, err := t.runner.buildTool(ctx, trace.Files(api), trace.BuildScript, env)
		if err == nil {
			t.tracers = append(t.tracers, tracer{api: api, library: library})
		} else if ctx.Err() == nil {
			t.journal.note("There is no %s timeline, because its tracer could not be built: %s.",
				api.Name, t.runner.publicText(err))
		}
	}
}

func (t *timeline) traceCase(ctx context.Context, c repro.Case) error {
	t.buildTracers(ctx, t.environments[c.Name])
	if len(t.tracers) == 0 {
		return ctx.Err()
	}
	built := t.attempts.builds.latestOf(c)
	request := t.attempts.runStep(c, noSuspect, 1, built)
	request.Traced = true
	request.adjustEnv = t.loadTracers
	request.collectFrom, request.collect = recordsDir, t.sendSpans
	request.moreFolders = map[string]io.Reader{}
	for _, tracer := range t.tracers {
		defer tracer.library.Close()
		request.moreFolders[tracer.folder()] = tracer.library.Reader()
	}
	number, _, err := t.attempts.steps.execute(ctx, request)
	if err != nil {
		return err
	}
	t.journal.add(repro.Event{Attempt: &repro.AttemptSteps{Purpose: request.Purpose, Build: built.step, Run: number}})
	return nil
}

// loadTracers adds the tracers' variables. What the case itself preloads comes after a tracer.
func (t *timeline) loadTracers(env variables) variables {
	for _, tracer := range t.tracers {
		preloaded := env["LD_PRELOAD"]
		env = env.with(trace.Variables(tracer.api, t.root+tracer.folder(), t.root+recordsDir))
		if preloaded != "" && preloaded != env["LD_PRELOAD"] {
			env["LD_PRELOAD"] += ":" + preloaded
		}
	}
	return env
}

func (t *timeline) sendSpans(number int, end *repro.End, records *bufio.Reader) error {
	sender := spanSender{run: t.run, step: number, ended: t.journal.now(), share: t.spans.share()}
	err := sender.send(records)
	end.DroppedSpans = sender.dropped
	t.spans.spend(sender.used())
	return err
}
