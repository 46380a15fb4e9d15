package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"gpurepro/internal/usage"
	"gpurepro/repro"
	"gpurepro/runner"
)

type shrinkCommand struct {
	Target  string   `arg:"" help:"A preset, a folder, a source file, a forum post or a permalink."`
	Out     string   `required:"" placeholder:"DIR" help:"A new or empty folder for the smaller repro."`
	Time    duration `default:"10m" help:"How long to search. The best so far is kept."`
	Set     []string `placeholder:"NAME=VALUE" sep:"none" help:"Give a parameter a value."`
	JSON    bool     `help:"Print the run as one JSON object."`
	Verbose bool     `short:"v" help:"Show what the original's commands print."`
	runnerFlags
	limitFlags
}

func (c shrinkCommand) Run(ctx context.Context) error {
	result, err := c.shrink(ctx)
	if err == nil && c.JSON {
		err = printJSON(result)
	} else if err == nil {
		printResult(os.Stdout, result)
		printShrink(os.Stdout, result.Shrink, c.Out)
	}
	switch {
	case err != nil:
		return nothingLearned(err)
	case result.Shrink == nil || !result.Shrink.Smaller:
		return exitError{status: exitNothingLearned}
	case !result.Shrink.Confirmed:
		return exitError{status: exitFailure}
	}
	return nil
}

func (c shrinkCommand) shrink(ctx context.Context) (result repro.Result, err error) {
	original, err := loadTarget(ctx, c.Target, c.Set, c.limits())
	if err != nil {
		return result, err
	}
	out, err := newShrinkFolder(c.Out, c.Target)
	if err != nil {
		return result, err
	}
	defer out.close()
	machine, err := c.openMachine(ctx, original)
	if err != nil {
		return result, err
	}
	job := runner.Job{
		Repro: original.Repro, Values: original.values, Limits: c.limits(), Locks: original.locks,
		SandboxOnly: original.foreign, Kind: repro.ShrinkRun, ShrinkTime: time.Duration(c.Time),
	}
	for usage.MaxShrinkTime(job.Limits) < job.ShrinkTime { // Whoever asks for a long search means it.
		job.Limits.RunTime += job.ShrinkTime
	}
	record := &repro.Record{Repro: job.Repro, Values: job.Values}
	steps, search := progress{to: os.Stderr, verbose: c.Verbose}, newSearchProgress(os.Stderr)
	err = machine.Run(ctx, job, func(e repro.Event) error {
		if err := record.Add(e); err != nil {
			return err
		}
		steps.show(record, e)
		if e.Shrink == nil {
			return nil
		}
		search.show(*record.Shrink)
		if e.Shrink.Best == nil {
			return nil
		}
		return out.write(record)
	})
	if _, isProblem := errors.AsType[*repro.Problem](err); err != nil && !isProblem {
		err = fmt.Errorf("the search could not go on: %w", err)
	}
	return record.Result(), err
}
