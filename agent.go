package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"gpurepro/repro/wire"
	"gpurepro/runner"
	"gpurepro/runner/agent"
)

type agentCommand struct {
	Server string `required:"" placeholder:"URL" help:"The server's address."`
	Token  string `required:"" help:"The token from the server's registration page."`
	Name   string `help:"A public name in place of the one given at registration."`
	State  string `placeholder:"DIR" help:"The folder for builds, packages and undelivered results."`

	Accept wire.Accept `enum:"presets,approved" default:"presets" help:"Run presets, or sandboxed approved code too."`

	Once     bool          `help:"Exit after one run."`
	MaxIdle  time.Duration `placeholder:"TIME" help:"Exit after this long with no run."`
	ShareGPU bool          `name:"share-gpu" help:"Take runs while other work is using the GPU."`
	logFlags
	limitFlags
	runnerFlags
}

func (c *agentCommand) Run(ctx context.Context) error {
	if c.State == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w; name a folder with --state", err)
		}
		c.State = filepath.Join(cache, "gpurepro", "agent")
	}
	return c.serve(ctx, c.logger())
}

// serve takes runs until ctx ends. If Accept is empty, as for the local agent, it takes approved code
// wherever there is a sandbox.
func (c *agentCommand) serve(ctx context.Context, log *slog.Logger) error {
	options := c.options(c.State)
	options.OnInstallFailure = func(message string) { log.Warn("an install failed", "message", message) }
	machine, err := runner.New(ctx, options)
	if err != nil {
		return err
	}
	if problem := machine.InstallProblem(ctx); problem != nil && options.InstallPackages {
		log.Warn("no packages can be installed here until this is put right, and the agent restarted", "cause", problem)
	}
	accept := wire.AcceptApproved
	if problem := machine.SandboxProblem(); problem != nil {
		log.Warn("there is no sandbox, so only presets can run here", "cause", problem)
		accept = wire.AcceptPresets
	}
	for _, warning := range machine.ShellWarnings(nil) {
		log.Warn(warning)
	}
	return agent.Run(ctx, machine, agent.Config{
		Server: c.Server, Token: c.Token, Name: c.Name, Release: release(), StateDir: c.State,
		Accept: cmp.Or(c.Accept, accept), Limits: c.limits(),
		Once: c.Once, MaxIdle: c.MaxIdle, ShareGPU: c.ShareGPU, Log: log,
	})
}
