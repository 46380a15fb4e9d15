package runner

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/step"
	"gpurepro/runner/internal/supervisor"
)

// A stepRequest is one command to execute and record. Its folders are named as they are in a sandbox.
type stepRequest struct {
	repro.Begin
	files io.Reader // a dirstream for the working folder

	// The rest is optional.
	home        *cache.Entry // fills HOME
	warm        bool         // kernel caches must be in HOME
	stopAfter   time.Duration
	moreFolders map[string]io.Reader      // each is filled from its dirstream
	adjustEnv   func(variables) variables // makes changes that the evidence does not show
	collectFrom string                    // a folder to pass to collect, once the command has ended
	collect     func(number int, end *repro.End, folder *bufio.Reader) error
	artifacts   *artifactCollector // is filled by collect

	// These are for stacks.
	script     string // runs in the place of Command
	moreMounts []sandbox.Mount
	moreTime   time.Duration // before the program counts as hung
	private    bool          // its output goes to onOutput alone, and it takes nothing of the limits on evidence
	debugger   supervisor.Debugger
	onHang     func() // if set, the debugger looks at a program that has hung
	onOutput   func(repro.Output)
	onEnd      func(*repro.End, step.Result) // may add to the End before it is recorded
}

// privateLogBytes is how much of a private step's output is read.
const privateLogBytes = 4 << 20

// planned is false for a build that attempts share, since nobody knows beforehand how many of those there will be.
func (s stepRequest) planned() bool { return !s.Build || s.Attempt > 0 }

// prepare completes a request with what the run and the machine give to every step.
func (r *recorder) prepare(number int, request stepRequest) step.Step {
	prepared := step.Step{
		Command:  r.command(request),
		Limits:   r.limits(request),
		Now:      r.journal.now,
		Redactor: slices.Concat(capture.Redactor{{Text: r.root}}, r.runner.redactor),
		OnHang:   request.onHang,
		Unjudged: request.private,
		Matcher:  r.patterns.For(request.Begin),
		OnOutput: func(at time.Duration, output repro.Output) {
			if request.onOutput != nil {
				request.onOutput(output)
			}
			if !request.private {
				r.journal.add(repro.Event{Step: number, Time: at, Output: &output})
			}
		},
		OnSnapshots: func(snapshots []repro.Snapshot) {
			r.journal.add(repro.Event{Step: number, Snapshots: snapshots})
		},
	}
	prepared.Matcher.Files = r.job.Repro.Files
	if !request.Build && !request.private {
		r.measureMemory(&prepared, request.Begin)
	}
	r.watchSoftware(&prepared, request.Begin)
	if request.collect != nil {
		prepared.Collect = func(end *repro.End, folder *bufio.Reader) error {
			return request.collect(number, end, folder)
		}
	}
	return prepared
}

func (r *recorder) command(request stepRequest) sandbox.Command {
	env := r.environments[request.Case].variables.with(r.choices[request.Case].variables, request.Env)
	if request.warm {
		env = cachesInHome(r.root).with(env)
	}
	if request.adjustEnv != nil {
		env = request.adjustEnv(env)
	}
	command := newCommand(r.root, cmp.Or(request.script, request.Command), env, request.files)
	command.Mounts = append(r.environments[request.Case].mounts(), request.moreMounts...)
	command.Debugger = request.debugger
	r.enterRepository(&command)
	if request.home != nil {
		command.Folders[r.root+homeDir] = request.home.Reader()
	}
	for folder, content := range request.moreFolders {
		command.Folders[r.root+folder] = content
	}
	if request.collectFrom != "" {
		command.Collect = r.root + request.collectFrom
		command.Empty = append(command.Empty, command.Collect)
	}
	return command
}

func (r *recorder) limits(request stepRequest) step.Limits {
	options := r.runner.options
	limits := step.Limits{
		Time: r.job.Limits.AttemptTime, Memory: options.Memory, Processes: options.Processes, Scratch: options.Scratch,
		StopAfter: request.stopAfter, LogBytes: r.log.share(),
	}
	if !request.planned() {
		limits.LogBytes /= 4 // it takes a part of the next step's share
	}
	if !request.Build { // a slow compiler is no hang, and its memory is no evidence
		limits.Timeout, limits.Snapshots = r.job.Repro.Timeout, r.snapshots.share()
	}
	if request.private {
		limits.LogBytes, limits.Snapshots = privateLogBytes, 0
	}
	limits.Timeout += request.moreTime
	if limits.StopAfter > 0 {
		limits.StopAfter += request.moreTime
	}
	return limits
}
