// Package step runs one command to its end: in a sandbox, within limits, with its output captured and its
// processes sampled. It knows nothing of what the command is for.
package step

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gpurepro/internal/match"
	"gpurepro/repro"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/supervisor"
	"gpurepro/runner/internal/survey"
)

// A Step is a command, with what it may use and where its evidence goes.
type Step struct {
	Command sandbox.Command
	Limits  Limits

	Now      func() time.Duration // the clock of the evidence
	Redactor capture.Redactor
	Matcher  *match.Matcher // is shown all the output, also what is not kept

	// These two may be called at the same time.
	OnOutput    func(at time.Duration, output repro.Output)
	OnSnapshots func([]repro.Snapshot)

	// OnHang, if set, has the Command's Debugger look at a program that has hung. It is called just before.
	OnHang func()
	// Unjudged keeps what the program prints while a debugger looks at it.
	Unjudged bool

	GPUMemory   *GPUMemoryPoll // nil for no figures
	WatchLoaded bool           // asks for the Result's Loaded
	// Collect is given the folder that the Command asked for, unless the step was interrupted. It may be nil.
	Collect func(end *repro.End, folder *bufio.Reader) error
}

// Limits are what a step may use.
type Limits struct {
	Timeout time.Duration // after which the program has hung; 0 for one that cannot hang, such as a compiler
	// StopAfter, if set, replaces Timeout for a program that is not meant to end by itself.
	StopAfter time.Duration

	// A step that passes one of these is stopped, which says nothing about its program.
	Time      time.Duration
	Memory    repro.Size
	Processes int
	Scratch   repro.Size // the sandbox enforces this one

	// Past these the step goes on, and less of its evidence is kept.
	LogBytes  int
	Snapshots int
}

// A Result is how a step ended, and what it used of its limits on evidence.
type Result struct {
	End       repro.End
	Ended     time.Duration // by the step's clock; 0 if its end was not seen
	LogBytes  int
	Snapshots int

	Loaded []string // the paths of the shared libraries that were seen mapped
	Notes  []byte   // the content of the file that the Command named

	Stragglers bool // some processes outlived the command, and were ended
	// KernelKill says that the command got a SIGKILL while the kernel was killing processes for their memory.
	KernelKill bool

	Inspections []supervisor.Inspection
}

// Run returns once every process of the step has ended. An error means that ctx ended, or that we or the machine
// failed. The result then has whatever was seen.
func (s Step) Run(ctx context.Context, box *sandbox.Box) (Result, error) {
	kernelKills := survey.OutOfMemoryKills()
	process, err := box.Start(ctx, s.Command)
	if err != nil {
		return Result{}, fmt.Errorf("the command could not be started: %w", err)
	}
	log := capture.New(repro.Size(s.Limits.LogBytes), s.Redactor, s.Matcher, s.Now, s.OnOutput)
	watcher := s.watch(ctx, process, log, box.Sandboxed())

	var result Result
	var collectErr error
	end := &result.End
	stdout, stderr := watcher.untilSettled(log.Stdout()), watcher.untilSettled(log.Stderr())
	report, err := process.Wait(stdout, stderr, func(report supervisor.Report, folder *bufio.Reader) {
		result.Ended = s.Now()
		watcher.close()
		result.Ended = cmp.Or(watcher.hungAt, result.Ended)
		s.describeEnd(end, report, watcher.limit)
		if s.Collect != nil && !watcher.interrupted {
			collectErr = s.Collect(end, folder)
		}
	})
	watcher.close()
	result.Notes = report.Notes
	if s.WatchLoaded {
		result.Loaded = watcher.sampler.Loads.Files
	}
	end.Libraries = watcher.sampler.Close()
	end.Peaks = withFinalPeaks(watcher.sampler.Peaks(), report.Peaks)
	result.LogBytes, result.Snapshots = int(log.Close(end)), s.Limits.Snapshots-watcher.sampler.Budget

	if box.MayRefuseSpace() && s.Matcher.NoSpace && end.Stopped == "" && !end.Succeeded() {
		end.Stopped = "it found no space, which may be the sandbox's doing; bubblewrap 0.7 or later would tell"
	}
	killed := end.Signal == "SIGKILL" || end.Exit == 128+int(syscall.SIGKILL)
	result.KernelKill = killed && survey.OutOfMemoryKills() > kernelKills
	result.Stragglers, result.Inspections = report.Stragglers, report.Inspections
	if watcher.interrupted {
		return result, ctx.Err()
	}
	return result, cmp.Or(err, collectErr)
}

// describeEnd looks at our limits first, so that none of them passes for something that the program did.
func (s Step) describeEnd(end *repro.End, report supervisor.Report, passedLimit string) {
	switch {
	case report.ScratchFull:
		end.Stopped = fmt.Sprintf("we ended it at the scratch space limit of %s", s.Limits.Scratch)
	case passedLimit != "":
		end.Stopped = "we ended it at the " + passedLimit
		end.AtMemoryLimit = passedLimit == s.memoryLimitName()
	case report.Peaks.Disturbed:
		end.Stopped = "a signal arrived while we held a process to read its peak memory, which can make it fail"
	case report.Killed && s.Limits.StopAfter > 0:
		end.StoppedAsAsked = true
	case report.Killed:
		end.Hung = true
	case report.Status.Signaled():
		end.Signal = signalName(report.Status.Signal())
	default:
		end.Exit = report.Status.ExitStatus()
	}
}

func signalName(signal syscall.Signal) string {
	return cmp.Or(unix.SignalName(signal), fmt.Sprint("signal ", int(signal)))
}
