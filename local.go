package main

import (
	"context"
	"fmt"
	"os"

	"gpurepro/repro"
	"gpurepro/runner"
)

// openMachine prepares this machine for a target, and tells the user what they are about to run.
func (f runnerFlags) openMachine(ctx context.Context, t target) (*runner.Runner, error) {
	machine, err := runner.New(ctx, f.optionsFor(t))
	if err != nil {
		return nil, err
	}
	t.showProposal()
	if t.foreign {
		fmt.Fprintln(os.Stderr, "This is someone else's code, which nobody may have reviewed.",
			"The sandbox still lets it use the GPU driver.")
	}
	if problem := machine.SandboxProblem(); problem != nil && !t.foreign {
		fmt.Fprintf(os.Stderr, "Running with no sandbox: %v.\n", problem)
	}
	return machine, nil
}

// runHere runs a job and shows its progress. The record has no snapshots or spans. The saved result has all
// events if keep is set, and otherwise none.
func runHere(
	ctx context.Context, machine *runner.Runner, job runner.Job, shown progress, keep bool,
) (*repro.Record, repro.Saved, error) {
	record := &repro.Record{Repro: job.Repro, Values: job.Values}
	saved := repro.Saved{Files: job.Repro.Files, Values: job.Values}
	err := machine.Run(ctx, job, func(e repro.Event) error {
		if keep {
			saved.Events = append(saved.Events, e)
		}
		add := record.Skim
		if e.Output != nil {
			add = record.Add
		}
		if err := add(e); err != nil {
			return err
		}
		shown.show(record, e)
		return nil
	})
	return record, saved, err
}
