package runner

import (
	"io"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/stacks"
	"gpurepro/runner/internal/supervisor"
)

// debuggerTime is how long debuggers may look at the processes of one attempt.
const debuggerTime = 30 * time.Second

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
