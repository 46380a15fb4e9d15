package runner

import (
	"context"
	"errors"
	"io"
	"slices"

	"gpurepro/repro"
	"gpurepro/runner/internal/packages"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/stacks"
)

// toolsDir shows the tools that were installed for stacks, since a repro's own packages are at the usual place.
const toolsDir = "/debuggers/"

var errNoRelease = errors.New("no release suits its driver and GPU")

// An installedTool has an environment of its own, so that the repro's packages and their lock stay as they are.
type installedTool struct {
	program string
	env     *packages.Environment
}

// has reports whether one of the programs was installed, or a case's commands can run it.
func (s *stackSearch) has(ctx context.Context, programs ...string) bool {
	return slices.ContainsFunc(programs, func(name string) bool {
		if slices.ContainsFunc(s.tools, func(tool installedTool) bool { return tool.program == name }) {
			return true
		}
		met, _, _ := s.runner.meets(ctx, repro.Need("cmd:"+name), s.environments[s.bug.Name])
		return name != "" && met
	})
}

// findDebugger installs gdb if there is nothing else. If that cannot be done, it says so in a note.
func (s *stackSearch) findDebugger(ctx context.Context) (found bool) {
	if s.has(ctx, stacks.HostDebuggers...) || s.has(ctx, s.gpuStacks().Debugger) {
		return true
	}
	err := s.install(ctx, "gdb", []string{"gdb"})
	if err != nil && ctx.Err() == nil {
		s.journal.note("There are no native stacks, because this machine has neither gdb nor elfutils, "+
			"and could not install gdb: %s.", s.runner.publicText(err))
	}
	return err == nil
}

// findKernelDebugger is for a hang, in which a kernel may be running if the repro uses the GPU.
func (s *stackSearch) findKernelDebugger(ctx context.Context) {
	debugger := s.gpuStacks().Debugger
	if debugger == "" || !s.job.Repro.Uses(s.seat.gpu.API) {
		return
	}
	if err := s.findGPUTool(ctx, debugger); err != nil && ctx.Err() == nil {
		s.journal.note("The stacks do not show whether a kernel is running, "+
			"because this machine could not install %s: %s.", debugger, s.runner.publicText(err))
	}
}

// findGPUTool installs the program if the machine lacks it.
func (s *stackSearch) findGPUTool(ctx context.Context, program string) error {
	if s.has(ctx, program) {
		return nil
	}
	specs := s.gpuStacks().Packages(program, s.seat.Machine)
	if specs == nil {
		return errNoRelease
	}
	return s.install(ctx, program, specs)
}

func (s *stackSearch) install(ctx context.Context, program string, specs []string) error {
	if err := s.runner.whyNoInstalls(s.job); err != nil {
		return err
	}
	env, err := s.runner.installer.Install(ctx, repro.Packages{Conda: specs}, nil, io.Discard)
	if err == nil {
		s.tools = append(s.tools, installedTool{program: program, env: env})
	}
	return err
}

func (s *stackSearch) toolMounts() (mounts []sandbox.Mount) {
	for _, tool := range s.tools {
		mounts = append(mounts, sandbox.Mount{From: tool.env.Mount.From, To: toolsDir + tool.program})
	}
	return mounts
}

// withTools puts the installed tools last on the path, so that they hide nothing of the repro's.
func (s *stackSearch) withTools(env variables) variables {
	path := env["PATH"]
	for _, mount := range s.toolMounts() {
		path += ":" + s.runner.box.Where(mount) + "/bin"
	}
	return env.with(variables{"PATH": path})
}
