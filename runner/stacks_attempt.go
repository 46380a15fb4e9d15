package runner

import (
	"bufio"
	"context"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gpurepro/internal/compilers"
	"gpurepro/repro"
	"gpurepro/runner/internal/stacks"
	"gpurepro/runner/internal/step"
)

// attemptUnderDebugger looks for a crash or a hang.
func (s *stackSearch) attemptUnderDebugger(ctx context.Context, kind trouble) (*sighting, error) {
	request := s.request(s.bug.Run)
	settings := s.withTools(s.environments[s.bug.Name].variables)
	if kind == hang {
		request.debugger = s.debugger(s.bug, settings.with(variables{"HUNG": "1", "FAULTHANDLER": "1"}))
		request.onHang = func() {}
	} else {
		request.debugger = s.debugger(s.bug, settings)
		request.debugger.AtCrash, request.moreTime = true, debuggerTime
	}
	return s.execute(ctx, request, func(output string, result step.Result) *sighting {
		seen := s.readInspections(result.Inspections)
		if seen.lacksPython {
			python := stacks.ReadFaultHandler(output, unix.SignalName(result.Inspections[0].Signal))
			seen.stacks = append(python, seen.stacks...)
		}
		return seen
	})
}

func (s *stackSearch) attemptByRecipe(ctx context.Context, recipe stacks.Recipe) (*sighting, error) {
	request := s.request(s.gpuStacks().Under(recipe, s.bug.Run))
	request.moreTime = debuggerTime
	return s.execute(ctx, request, func(output string, _ step.Result) *sighting {
		found := recipe.Read(output)
		return &sighting{happened: len(found) > 0, stacks: found}
	})
}

// request shows the case's own command, whatever script runs it.
func (s *stackSearch) request(script string) stepRequest {
	s.made++
	request := s.attempts.runStep(s.bug, noSuspect, s.made, s.built)
	request.Inspected, request.script, request.moreMounts = true, script, s.toolMounts()
	request.adjustEnv = func(env variables) variables {
		// AddressSanitizer would turn a fault into an exit, and its leak check cannot run while it is traced.
		asan := strings.TrimPrefix(env["ASAN_OPTIONS"]+":abort_on_error=1:handle_segv=0:detect_leaks=0", ":")
		return s.withTools(s.addLineFlags(env)).with(variables{"PYTHONFAULTHANDLER": "1", "ASAN_OPTIONS": asan})
	}
	if s.withLines { // A run command may compile too.
		request.script = compilers.WithFlags("-g", script)
	}
	return request
}

// execute keeps the step's output out of the evidence, since tools print addresses and paths.
func (s *stackSearch) execute(
	ctx context.Context, request stepRequest, read func(output string, result step.Result) *sighting,
) (*sighting, error) {
	var stdout, stderr strings.Builder
	seen := &sighting{}
	request.private = true
	request.onOutput = func(output repro.Output) {
		if output.Stderr {
			stderr.Write(output.Text)
		} else {
			stdout.Write(output.Text)
		}
	}
	request.onEnd = func(end *repro.End, result step.Result) {
		seen = read(stdout.String()+"\n"+stderr.String(), result)
		end.Stacks = s.sourceFolder().Publish(seen.stacks)
		if request.debugger.AtCrash && seen.happened { // We ended the command once it had crashed.
			end.Exit, end.Signal, end.Hung = 0, unix.SignalName(result.Inspections[0].Signal), false
		}
	}
	_, _, err := s.attempts.steps.execute(ctx, request)
	return seen, err
}

// rebuildFor builds again with line information, if the stacks lack the reporter's line and that could give it.
func (s *stackSearch) rebuildFor(ctx context.Context, seen *sighting) (rebuilt bool) {
	if s.withLines || s.prebuilt != nil || !s.hasSources(compiledSources...) || !s.lacksLine(seen) {
		return false
	}
	built := &build{}
	s.withLines, s.built = true, built
	if s.bug.Build == "" {
		return true
	}
	request := stepRequest{
		Begin: repro.Begin{
			Purpose: repro.Purpose{Case: s.bug.Name, Inspected: true}, Build: true, Command: s.bug.Build,
			Env: variables(s.job.Values).with(s.bug.Env),
		},
		script: compilers.WithFlags("-g", s.bug.Build), adjustEnv: s.addLineFlags, private: true,
		files: s.attempts.builds.files(built), collectFrom: workDir,
		collect: func(_ int, end *repro.End, folder *bufio.Reader) (err error) {
			if end.Succeeded() {
				built.folder, err = s.runner.storeBuild("", folder)
			}
			return err
		},
	}
	if _, end, err := s.attempts.steps.execute(ctx, request); err == nil && end.Succeeded() {
		return true
	}
	if ctx.Err() == nil {
		s.journal.note("The stacks of %s lack its own lines, because it did not build with them.", s.bug.Name)
	}
	s.withLines, s.built = false, s.attempts.builds.latestOf(s.bug)
	return false
}

// lacksLine asks a line of the stack that leads, and of one that crashed in code that the repro built.
func (s *stackSearch) lacksLine(seen *sighting) bool {
	builtHere := func(f repro.Frame) bool { return f.Library == "" && f.Function != "" }
	for i, stack := range s.sourceFolder().Publish(seen.stacks) {
		matters := i == 0 || stack.Fault != "" && slices.ContainsFunc(stack.Frames, builtHere)
		if matters && !slices.ContainsFunc(stack.Frames, s.job.Repro.Wrote) {
			return true
		}
	}
	return false
}

func (s *stackSearch) addLineFlags(env variables) variables {
	if !s.withLines {
		return env
	}
	env = env.with()
	for name, flags := range s.gpuStacks().LineFlags {
		env[name] = strings.TrimSpace(env[name] + " " + flags)
	}
	return env
}
