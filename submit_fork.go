package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"gpurepro/internal/fork"
	"gpurepro/repro"
	"gpurepro/runner/client"
)

// forkFlags tie a submission to the report that it was made from.
type forkFlags struct {
	Fork      string `placeholder:"PERMALINK" help:"Submit it as a fork of this report, to test whether it is a fix."`
	ExpectFix bool   `help:"Wait, and exit with 1 unless the fork is proved to remove the bug."`
}

// parentOn gives the id of the report to link to: that of --fork, or else the one that the code came from.
// The latter may well be on another server.
func (f forkFlags) parentOn(ctx context.Context, server client.Client, cameFrom string) (string, error) {
	id := cameFrom
	if f.Fork != "" {
		var err error
		id, err = client.ReportID(f.Fork)
		if err != nil {
			return "", err
		}
	}
	if id == "" && f.ExpectFix {
		return "", &repro.Problem{Key: "--expect-fix", Message: "name the original with --fork PERMALINK"}
	} else if id == "" {
		return "", nil
	}
	err := server.CheckReport(ctx, id)
	if _, refused := errors.AsType[*repro.Problem](err); refused && f.Fork == "" && !f.ExpectFix {
		fmt.Fprintln(os.Stderr, "This server does not have the original report, so the new one will not link to it.")
		return "", nil
	} else if refused {
		return "", &repro.Problem{Key: "--fork", Message: "the original must be on the same server: " + err.Error()}
	}
	return id, err
}

// warnIfUnlinked keeps a plain verdict from being taken for the test that was asked for.
func (f forkFlags) warnIfUnlinked(report client.Report) {
	if f.Fork != "" && report.Fork == nil && report.Draft == "" {
		fmt.Fprintln(os.Stderr, "Warning: this is not tested as a fork. That takes an approved original, "+
			"and a server of a release that tests forks.")
	}
}

// reportFork waits for a fork's result, and prints it after the run that it began with.
func (c submitCommand) reportFork(ctx context.Context, server client.Client, run client.Run) error {
	progress := func(f client.Fork) { fmt.Fprintln(os.Stderr, printable(f.Reason)) }
	result, err := server.WaitFork(ctx, run.Report, progress)
	if err != nil {
		return nothingLearned(fmt.Errorf("stopped waiting for the fork's result: %v", err))
	}
	err = c.report(run.Result, struct {
		client.Run
		Fork client.Fork `json:"fork"`
	}{Run: run, Fork: result})
	if !c.JSON {
		fmt.Println()
		printFork(os.Stdout, result)
	}
	switch {
	case !c.ExpectFix || result.Outcome.Removes():
		return err
	case result.Outcome == fork.Untested:
		return exitError{status: exitNothingLearned}
	}
	return exitError{status: exitFailure, cause: fmt.Errorf("the fork is %s, and a fix was expected", result.Outcome)}
}

func printFork(to io.Writer, f client.Fork) {
	fmt.Fprintf(to, "%s. %s\n", printable(f.Headline), printable(f.Reason))
	for _, warning := range f.Warnings {
		fmt.Fprintln(to, "Warning:", printable(warning))
	}
	if f.Patch != "" {
		fmt.Fprintln(to, "The change:", printable(f.Patch))
	}
}
