package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/runner"
)

type sweepCommand struct {
	Target   string   `arg:"" help:"A preset, a folder, a source file or a permalink."`
	Package  string   `xor:"what" required:"" placeholder:"NAME" help:"Vary this package; cuda is the toolkit."`
	Versions []string `placeholder:"A,B" help:"Its versions; by default each minor release."`
	Param    string   `xor:"what" required:"" placeholder:"NAME" help:"Vary this parameter."`
	Values   []string `placeholder:"A,B" help:"Its values; by default its ends and powers of two."`
	Bisect   bool     `help:"Halve the range between the ends, instead of running every point."`
	Set      []string `placeholder:"NAME=VALUE" sep:"none" help:"Give another parameter a value."`
	JSON     bool     `help:"Print the sweep as one JSON object."`
	Out      string   `placeholder:"FILE" help:"Save that object, with the whole result of each run."`
	Verbose  bool     `short:"v" help:"Show what the commands print."`
	runnerFlags
	limitFlags
}

func (c sweepCommand) Validate() error {
	if c.Package != "" && len(c.Values) > 0 || c.Param != "" && len(c.Versions) > 0 {
		return errors.New("--versions goes with --package, and --values with --param")
	}
	return nil
}

// A savedSweep is what --out writes. Each result is one that submit can upload.
type savedSweep struct {
	sweep.Result
	Results map[string]json.RawMessage `json:"results"` // by run
}

func (c sweepCommand) Run(ctx context.Context) error {
	swept, err := c.sweep(ctx)
	if err == nil && c.Out != "" {
		err = saveJSON(c.Out, swept)
	}
	if err == nil && c.JSON {
		err = printJSON(swept.Result)
	} else if err == nil {
		printSweep(os.Stdout, swept.Result)
	}
	if err != nil {
		return nothingLearned(err)
	}
	for _, point := range swept.Points {
		if swept.State == repro.Finished && point.Verdict != "" && point.Skipped == "" {
			return nil
		}
	}
	return exitError{status: exitNothingLearned}
}

func (c sweepCommand) sweep(ctx context.Context) (swept savedSweep, err error) {
	original, err := target{}.load(ctx, c.Target, c.Set, c.limits())
	if err != nil {
		return swept, err
	}
	request := sweep.Request{
		Package: c.Package, Param: c.Param, Values: append(c.Versions, c.Values...), Bisect: c.Bisect,
	}
	plan, err := sweep.New(original.Repro, original.values, request)
	if err != nil {
		return swept, err
	}
	if err := checkWritable(c.Out); err != nil {
		return swept, asProblem(err)
	}
	machine, err := c.openMachine(ctx, original)
	if err != nil {
		return swept, err
	}
	defer machine.StopPrefetching()
	if plan.NeedsReleases() {
		plan, err = withReleases(ctx, machine, plan)
		if err != nil {
			return swept, err
		}
	}
	return c.runPoints(ctx, machine, plan, original)
}

func withReleases(ctx context.Context, machine *runner.Runner, plan sweep.Plan) (sweep.Plan, error) {
	var releases []string
	var err error
	if source := plan.Kind.Source(); source != "" {
		releases, err = machine.PackageVersions(ctx, string(source), plan.Name)
	} else {
		releases, err = machine.ToolkitVersions(ctx, "")
	}
	if err != nil && len(releases) == 0 {
		return plan, fmt.Errorf("the versions of %s could not be listed: %w", plan.Name, err)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "Only this machine's own toolkits are tried: %v.\n", err)
	}
	return plan.WithReleases(releases)
}

// runPoints keeps what it has found when it is interrupted.
func (c sweepCommand) runPoints(
	ctx context.Context, machine *runner.Runner, plan sweep.Plan, original target,
) (savedSweep, error) {
	swept := savedSweep{Results: map[string]json.RawMessage{}}
	var runs []sweep.Run
	for step, more := plan.Next(runs); more && ctx.Err() == nil; step, more = plan.Next(runs) {
		job, err := c.jobFor(plan, original, step)
		if err != nil {
			return swept, err
		}
		announceStep(plan, step)
		record, saved, err := runHere(ctx, machine, job, progress{to: os.Stderr, verbose: c.Verbose}, c.Out != "")
		if err != nil {
			return swept, err
		}
		id := strconv.Itoa(len(runs) + 1)
		runs = append(runs, plan.Observe(id, step.Value, record))
		var text bytes.Buffer
		if err := saved.Write(&text); err != nil {
			return swept, err
		}
		swept.Results[id] = text.Bytes()
	}
	state := repro.Finished
	if ctx.Err() != nil {
		state = repro.Cancelled
	}
	swept.Result = plan.Result(state, runs)
	return swept, nil
}

func (c sweepCommand) jobFor(plan sweep.Plan, original target, step sweep.Step) (runner.Job, error) {
	variant, err := plan.Variant(original.Repro, original.values, step.Value)
	job := runner.Job{
		Repro: variant.Repro, Values: variant.Values, Toolkit: variant.Toolkit,
		Limits: c.limits(), SandboxOnly: original.foreign,
	}
	if variant.Repro == original.Repro && variant.Toolkit == "" {
		job.Locks = original.locks
	}
	if err != nil || step.Then == "" || plan.Kind.IsParam() {
		return job, err
	}
	next, err := plan.Variant(original.Repro, original.values, step.Then)
	if err == nil {
		job.PrefetchPackages, job.PrefetchToolkit = next.Packages(), next.Toolkit
	}
	return job, err
}

func saveJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(name, append(text, '\n'), 0o666)
}
