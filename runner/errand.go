package runner

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/sandbox"
	"gpurepro/runner/internal/supervisor"
)

const errandTime = time.Minute

// An errand is a command of our own, such as a probe. It runs where a repro's would, and is no evidence.
type errand struct {
	script  string
	env     variables
	files   io.Reader                 // a parcel for the working folder, if any
	collect func(*bufio.Reader) error // is given the working folder after a success
}

// A refusal is an errand's own failure, in the words of its last line.
type refusal string

func (r refusal) Error() string { return string(r) }

func (r *Runner) command(root, script string, env variables, files io.Reader) sandbox.Command {
	return sandbox.Command{
		Root: root, Script: script, Env: env.list(root), Dir: root + workDir,
		Empty:   []string{root + homeDir, root + tempDir},
		Folders: map[string]io.Reader{root + workDir: files},
	}
}

// ask runs an errand, and returns what it printed.
func (r *Runner) ask(ctx context.Context, e errand) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, errandTime)
	defer cancel()
	if e.files == nil {
		e.files = dirstream.Of(nil)
	}
	command := r.command(r.box.NewRoot(), e.script, e.env, e.files)
	if e.collect != nil {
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
		if e.collect != nil && report.Status == 0 {
			collectErr = e.collect(folder)
		}
	})
	if err = cmp.Or(ctx.Err(), err, collectErr); err == nil && report.Status != 0 {
		complaint := strings.TrimSpace(stderr.String())
		err = refusal(cmp.Or(complaint[strings.LastIndexByte(complaint, '\n')+1:], "it failed"))
	}
	return r.redactor.String(stdout.String()), err
}

func refused(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// buildTool builds a program of our own, or finds it in the cache.
func (r *Runner) buildTool(ctx context.Context, files repro.Files, script string, env variables) (*cache.Entry, error) {
	key := cacheKey(files.Digest(), script, env.with(noGPU), systemStamp(env))
	if built := r.cache.Get(key); built != nil {
		return built, nil
	}
	var built *cache.Entry
	_, err := r.ask(ctx, errand{script, env, dirstream.Of(files), func(folder *bufio.Reader) (err error) {
		built, err = r.keep(key, folder)
		return err
	}})
	if err != nil {
		built.Close()
		return nil, err
	}
	return built, nil
}
