package runner

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gpurepro/internal/words"
	"gpurepro/repro"
	"gpurepro/runner/internal/capture"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/supervisor"
	"gpurepro/runner/internal/survey"
)

// A step is one command to execute and record.
type step struct {
	repro.Begin
	files   io.Reader // a parcel for the working folder
	tracers []tracer

	bringBack string // a folder to pass to collect, once the command has ended
	collect   func(number int, end *repro.End, folder *bufio.Reader) error
}

func (x *run) begin(begin repro.Begin) (number int) {
	if tooLarge(begin) {
		begin.Env = nil // the manifest still shows it
	}
	number = len(x.record.Steps) + 1
	x.add(repro.Event{Step: number, Begin: &begin})
	return number
}

func tooLarge(part any) bool {
	text, _ := json.Marshal(part)
	return len(text) > maxEventBytes-1024
}

// execute records a step from its Begin to its End. An error means that the step is no attempt: the
// run was interrupted, or we or the machine failed.
func (x *run) execute(ctx context.Context, s step) (number int, end repro.End, err error) {
	if err := ctx.Err(); err != nil {
		return 0, end, err
	}
	number = x.begin(s.Begin)
	var ended time.Duration
	if ended, err = x.supervise(ctx, number, s, &end); err == nil && tooLarge(end) {
		end.Matches, err = nil, fmt.Errorf("the lines that match the symptoms take more than %s", repro.Size(maxEventBytes))
	}
	switch {
	case err == nil:
	case context.Cause(ctx) == errRunTime:
		end.Stopped = fmt.Sprintf("we ended it at the run's time limit of %s", x.Limits.RunTime)
	case ctx.Err() != nil:
		end.Stopped = "the run was cancelled"
	default:
		end.Stopped = x.public(err)
	}
	if end.Stopped != "" {
		end.Exit, end.Signal, end.Hung = 0, "", false
	}
	x.add(repro.Event{Step: number, Time: ended, End: &end})
	return number, end, err
}

func (x *run) supervise(ctx context.Context, number int, s step, end *repro.End) (ended time.Duration, err error) {
	redactor := slices.Insert(slices.Clone(x.redactor), 0, capture.Secret{Text: x.root})
	kernelKills := survey.OutOfMemoryKills()
	process, err := x.box.Start(ctx, x.commandOf(s))
	if err != nil {
		return 0, fmt.Errorf("the command could not be started: %w", err)
	}
	matcher := x.patterns.For(s.Begin)
	log := capture.New(repro.Size(x.logShare(s)), redactor, matcher, x.now, func(at time.Duration, output repro.Output) {
		x.add(repro.Event{Step: number, Time: at, Output: &output})
	})
	w := x.watch(ctx, number, s, process, log, redactor)
	var collectErr error
	report, err := process.Wait(log.Stdout(), log.Stderr(), func(report supervisor.Report, folder *bufio.Reader) {
		ended = x.now()
		w.close()
		x.describeEnd(end, report, w)
		if s.collect != nil && !w.interrupted {
			collectErr = s.collect(number, end, folder)
		}
	})
	w.close()
	end.Libraries = w.sampler.Close()
	x.charge(s, int(log.Close(end)), w.budget-w.sampler.Budget)

	// One request for more than the limit fails at once, and leaves no trace but the program's complaint.
	if matcher.NoSpace && x.box.Sandboxed() && end.Stopped == "" && !end.Succeeded() {
		end.Stopped = fmt.Sprintf("it found no space within the scratch space limit of %s", x.options.Scratch)
	}
	for _, typo := range matcher.Typos() {
		x.note("The pattern /%s/ %s, and so misses a line that %s printed. If that line is meant, write '%s'.",
			words.Clip(typo.Pattern, 300), typo.Flaw, s.Case, words.Clip(typo.Meant, 600))
	}
	if report.Stragglers {
		x.note("Some processes outlived the command of %s. We ended them a second later, so if they matter, have the command wait for them.", s.Case)
	}
	if (end.Signal == "SIGKILL" || end.Exit == 128+int(syscall.SIGKILL)) && survey.OutOfMemoryKills() > kernelKills {
		x.note("The kernel ran out of memory and killed a process while %s ran, so that SIGKILL was probably the kernel's.", s.Case)
	}
	if w.interrupted {
		return ended, ctx.Err()
	}
	return ended, cmp.Or(err, collectErr)
}

func (x *run) commandOf(s step) sandbox.Command {
	env := x.env.with(s.Env)
	for _, t := range s.tracers {
		env = t.addTo(env, x.root)
	}
	command := x.command(x.root, s.Command, env, s.files)
	for _, t := range s.tracers {
		command.Folders[t.folder(x.root)] = t.library.Reader()
	}
	if s.bringBack != "" {
		command.Collect = x.root + s.bringBack
		command.Empty = append(command.Empty, command.Collect)
	}
	return command
}

// A build that attempts share is not among the planned steps, and may use a part of the next one's share.
func (s step) planned() bool { return !s.Build || s.Attempt > 0 }

func (x *run) logShare(s step) int {
	if s.planned() {
		return x.log.share()
	}
	return x.log.share() / 4
}

func (x *run) charge(s step, log, snapshots int) {
	x.log.spend(log)
	x.snapshots.spend(snapshots)
	if !s.planned() {
		x.log.steps++
		x.snapshots.steps++
	}
}

// describeEnd never lets a limit of ours pass for something that the program did.
func (x *run) describeEnd(end *repro.End, report supervisor.Report, w *watcher) {
	switch {
	case report.ScratchFull:
		end.Stopped = fmt.Sprintf("we ended it at the scratch space limit of %s", x.options.Scratch)
	case w.limit != "":
		end.Stopped = "we ended it at the " + w.limit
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
