package runner

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/supervisor"
)

// helperTime is how long a helper command may take before it counts as failed.
const helperTime = time.Minute

// A helperCommand is a command of our own, such as a probe. It runs where a repro's would, and is no evidence.
type helperCommand struct {
	script    string
	env       *environment
	variables variables                 // on top of the environment's
	files     io.Reader                 // a dirstream for the working folder, if any
	collect   func(*bufio.Reader) error // is given the working folder after a success
}

// A scriptError says that a helper command ran, and that its script failed. Its text is the script's last error line.
type scriptError string

func (e scriptError) Error() string { return string(e) }

// runHelper returns what the command printed, also when it fails.
func (r *Runner) runHelper(ctx context.Context, helper helperCommand) (string, error) {
	ctx, cancel := awake.WithTimeoutCause(ctx, helperTime, context.DeadlineExceeded)
	defer cancel()
	if helper.files == nil {
		helper.files = dirstream.Of(nil)
	}
	command := newCommand(r.box.NewRoot(), helper.script, helper.env.variables.with(helper.variables), helper.files)
	command.Mounts = helper.env.mounts()
	if helper.collect != nil {
		command.Collect = command.Dir
	}
	process, err := r.box.Start(ctx, command)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, process.Stop)()
	var stdout, stderr bytes.Buffer
	var collectErr error
	report, err := process.Wait(&stdout, &stderr, func(report supervisor.Report, folder *bufio.Reader) {
		if helper.collect != nil && report.Status == 0 {
			collectErr = helper.collect(folder)
		}
	})
	err = cmp.Or(context.Cause(ctx), err, collectErr)
	if err == nil && report.Status != 0 {
		complaint := strings.TrimSpace(stderr.String())
		lastLine := complaint[strings.LastIndexByte(complaint, '\n')+1:]
		err = scriptError(cmp.Or(lastLine, "it failed"))
	}
	return r.redactor.String(stdout.String()), err
}

// buildTool builds a program of our own, or finds it in the cache.
func (r *Runner) buildTool(
	ctx context.Context, files repro.Files, script string, env *environment,
) (*cache.Entry, error) {
	key := cacheKey(files.Digest(), script, env.stamp)
	if built := r.cache.Get(key); built != nil {
		return built, nil
	}
	var built *cache.Entry
	store := func(folder *bufio.Reader) (err error) {
		built, err = r.storeBuild(key, folder)
		return err
	}
	_, err := r.runHelper(ctx, helperCommand{script: script, env: env, files: dirstream.Of(files), collect: store})
	if err != nil {
		built.Close()
		return nil, err
	}
	return built, nil
}
