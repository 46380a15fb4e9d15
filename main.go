// Command gpurepro runs GPU bug reports on real machines, and keeps the evidence at a permalink.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"gpurepro/repro"
)

// The exit statuses are chosen so that `git bisect run` can drive run and submit.
const (
	exitFailure        = 1
	exitBadInput       = 2
	exitNothingLearned = 125
)

type commands struct {
	Serve     serveCommand     `cmd:"" help:"Serve the dashboard, and run reports on this machine."`
	Agent     agentCommand     `cmd:"" help:"Lend this machine to a server."`
	Run       runCommand       `cmd:"" help:"Run a repro on this machine, with no server."`
	Sweep     sweepCommand     `cmd:"" help:"Run a repro over a package's versions or a parameter's values."`
	Shrink    shrinkCommand    `cmd:"" help:"Cut a repro down to a smaller one with the same bug."`
	Submit    submitCommand    `cmd:"" help:"Send a repro, or a saved result, to a server."`
	Cancel    cancelCommand    `cmd:"" help:"Cancel a report's open runs and sweeps, or the one that a link names."`
	Delete    deleteCommand    `cmd:"" help:"Delete a report from its server."`
	Doctor    doctorCommand    `cmd:"" help:"Say what this machine can run, and what is missing."`
	Backup    backupCommand    `cmd:"" help:"Copy a server's database, also while it is serving."`
	AdminLink adminLinkCommand `cmd:"" help:"Print a new sign-in link for a server's administrator."`
	Version   versionCommand   `cmd:"" help:"Print the version."`
}

// exitError ends the program with a status, after printing its cause if it has one.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func newParser() *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("gpurepro"),
		kong.Description("Reproducible GPU bug reports."),
		kong.DefaultEnvars("GPUREPRO"),
		kong.ConfigureHelp(kong.HelpOptions{NoExpandSubcommands: true}),
		resultFlagTexts, runnerFlagTexts)
}

// dropEmptyVariables lets an empty variable mean its flag's default, as Compose files and shell scripts expect.
func dropEmptyVariables() {
	for _, setting := range os.Environ() {
		if name, value, _ := strings.Cut(setting, "="); value == "" && strings.HasPrefix(name, "GPUREPRO_") {
			os.Unsetenv(name)
		}
	}
}

func main() {
	dropEmptyVariables()
	command, err := newParser().Parse(os.Args[1:])
	if err != nil {
		exit(exitError{status: exitBadInput, cause: fmt.Errorf("%w (see gpurepro --help)", err)})
	}

	// The first signal asks the command to wind down. A second one then kills it, as usual.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(); err != nil {
		exit(err)
	}
}

func exit(err error) {
	end, ok := errors.AsType[exitError](err)
	if !ok {
		end = exitError{status: exitFailure, cause: err}
	}
	if _, badInput := errors.AsType[*repro.Problem](end.cause); badInput {
		end.status = exitBadInput
	}
	if end.cause != nil {
		fmt.Fprintln(os.Stderr, "gpurepro:", end.cause)
	}
	os.Exit(end.status)
}
