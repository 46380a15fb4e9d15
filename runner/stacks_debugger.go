package runner

import (
	"context"
	"io"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/stacks"
	"gpurepro/runner/internal/supervisor"
)

const (
	// debuggerTime is how long debuggers may look at the processes of one attempt.
	debuggerTime = 30 * time.Second
	// debuggerDir shows an installed gdb, since a repro's own packages are at the usual place.
	debuggerDir = "/debugger"
)

// A sighting is what one attempt showed of its trouble.
type sighting struct {
	happened bool          // also if no debugger could read it
	stacks   []repro.Stack // not yet fit for the evidence
	// lacksPython says that an interpreter was among the processes, and that only its native frames are known.
	lacksPython bool
}

// gpuStacks is the zero value on a machine with no GPU whose kernels can be debugged.
func (r *run) gpuStacks() *stacks.GPU {
	for _, api := range apis {
		if api.Stacks != nil && r.seat.Machine.HasGPU() && api.Need == r.seat.gpu.API {
			return api.Stacks
		}
	}
	return &stacks.GPU{}
}

// debugger gets none of the case's own variables, which could preload a library into it.
func (r *run) debugger(c repro.Case, settings variables) supervisor.Debugger {
	env := r.environments[c.Name].variables.with(settings)
	return supervisor.Debugger{Script: r.gpuStacks().Script(), Env: env.list(r.root), Time: debuggerTime}
}

func (r *run) readInspections(inspections []supervisor.Inspection) *sighting {
	seen := &sighting{happened: len(inspections) > 0}
	for _, process := range inspections {
		found := r.gpuStacks().ReadInspection(process)
		seen.stacks = append(seen.stacks, found...)
		seen.lacksPython = seen.lacksPython || stacks.IsPython(process) && !hasKind(found, repro.PythonStack)
	}
	return seen
}

func hasKind(all []repro.Stack, kind repro.StackKind) bool {
	return slices.ContainsFunc(all, func(s repro.Stack) bool { return s.Kind == kind })
}

func (r *run) sourceFolder() stacks.Folder {
	command := sandbox.Command{Dir: r.root + workDir, Folders: map[string]io.Reader{}}
	r.enterRepository(&command)
	redactor := slices.Concat(capture.Redactor{{Text: r.root}}, r.runner.redactor)
	return stacks.Folder{Repro: r.job.Repro, Path: command.Dir, Redact: redactor.String}
}

// has reports whether a case's commands can run one of the programs.
func (s *stackSearch) has(ctx context.Context, programs ...string) bool {
	return slices.ContainsFunc(programs, func(name string) bool {
		met, _, _ := s.runner.meets(ctx, repro.Need("cmd:"+name), s.environments[s.bug.Name])
		return name != "" && met
	})
}

// findDebugger installs gdb if there is nothing else. If that cannot be done, it says so in a note.
func (s *stackSearch) findDebugger(ctx context.Context) (found bool) {
	if s.gdb != nil || s.has(ctx, stacks.HostDebuggers...) || s.has(ctx, s.gpuStacks().Debugger) {
		return true
	}
	err := s.runner.whyNoInstalls(s.job)
	if err == nil {
		s.gdb, err = s.runner.installer.Install(ctx, repro.Packages{Conda: []string{"gdb"}}, nil, io.Discard)
	}
	if err != nil && ctx.Err() == nil {
		s.journal.note("There are no native stacks, because this machine has neither gdb nor elfutils, "+
			"and could not install gdb: %s.", s.runner.publicText(err))
	}
	return err == nil
}

// useDebugger gives a step the machine's debuggers, or the one that was installed.
func (s *stackSearch) useDebugger(request *stepRequest, settings variables) {
	if s.gdb != nil {
		mount := sandbox.Mount{From: s.gdb.Mount.From, To: debuggerDir}
		prefix := s.runner.box.Where(mount)
		request.moreMounts = []sandbox.Mount{mount}
		settings = settings.with(variables{
			"PATH": s.environments[s.bug.Name].variables["PATH"] + ":" + prefix + "/bin", "PYTHONHOME": prefix,
		})
	}
	request.debugger = s.debugger(s.bug, settings)
}
