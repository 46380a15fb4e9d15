package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"gpurepro/internal/words"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/dirstream"
	"gpurepro/runner/internal/gpu"
)

// maxCauseBytes keeps a compiler's or a driver's complaint to a part of a sentence.
const maxCauseBytes = 250

// firstErrorLast runs a build. A helper command's error is its last line, while a compiler's first one says the most.
const firstErrorLast = `{ %s
} 2>errors || { grep -m1 -iE 'error|fatal' errors || tail -n1 errors; exit 1; } >&2`

// A tester runs one self-test in one environment. It builds the test only for an answer that is not remembered.
type tester struct {
	runner *Runner
	api    gpu.API
	test   gpu.SelfTest
	env    *environment
	stamp  string // changes with all that an answer can depend on

	built    *cache.Entry
	buildErr error
}

func (r *Runner) newTester(api gpu.API, test gpu.SelfTest, env *environment) *tester {
	m := env.machine
	stamp := cacheKey(test.Files.Digest(), test.Build, test.Fallback, env.stamp, env.variables, driverStamp(api, env),
		m.GPU, m.Driver, m.Kernel, m.CPU, m.Sandboxed, r.options.Expose, r.nodeStamp())
	if test.UsesToolkit {
		stamp = cacheKey(stamp, m.Toolkit, m.HIP)
	}
	return &tester{runner: r, api: api, test: test, env: env, stamp: stamp}
}

func (t *tester) close() { t.built.Close() }

// outcome runs the test with some more variables. A failure is never remembered, since its cause may be gone the
// next time, as when another program had filled the GPU's memory.
func (t *tester) outcome(ctx context.Context, more variables) gpu.Outcome {
	holds := func(kept gpu.Outcome) bool { return kept.Device != nil || !t.env.retrying }
	return remembered(t, cacheKey(t.stamp, t.test.Run, more), holds, func() (gpu.Outcome, bool) {
		output, err := t.run(ctx, t.test.Run, t.test.Fallback, more)
		outcome := gpu.ReadOutcome(t.api.Need, output)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			outcome = gpu.Outcome{Failed: true, Cause: "it did not end within " + helperTime.String()}
		case err != nil:
			outcome = gpu.Outcome{Failed: true, Cause: words.Clip(t.runner.publicText(err), maxCauseBytes)}
		}
		if outcome.Failed {
			outcome.Cause = fmt.Sprintf("%s failed its self-test (%s)", t.subject(), outcome.Cause)
		}
		if outcome.Untested {
			outcome.Cause = fmt.Sprintf("%s cannot be tested (%s)", t.subject(), outcome.Cause)
		}
		return outcome, outcome.Device != nil || !outcome.Failed && t.buildErr == nil
	})
}

func (t *tester) subject() string {
	if version := cmp.Or(t.env.machine.HIP, t.env.machine.Toolkit); t.test.UsesToolkit && version != "" {
		return t.api.Name + " " + version
	}
	return t.api.Name
}

// listing returns what the API's Listing printed, even if a driver then crashed it.
func (t *tester) listing(ctx context.Context) string {
	holds := func(string) bool { return !t.env.retrying }
	return remembered(t, cacheKey(t.stamp, t.api.Listing.Run), holds, func() (string, bool) {
		output, err := t.run(ctx, t.api.Listing.Run, t.api.Listing.Fallback, nil)
		return output, err == nil && t.buildErr == nil
	})
}

func (t *tester) run(ctx context.Context, script, fallback string, more variables) (string, error) {
	if t.built == nil && t.buildErr == nil {
		// The comment keeps a build for one GPU from being found in the cache for another.
		build := fmt.Sprintf(firstErrorLast, t.test.Build) + " # " + t.stamp
		t.built, t.buildErr = t.runner.buildTool(ctx, t.test.Files, build, t.env)
	}
	command := helperCommand{script: script, env: t.env, variables: more}
	switch {
	case t.buildErr == nil:
		command.files = t.built.Reader()
	case fallback != "":
		command.script, command.files = fallback, dirstream.Of(t.test.Files)
	default:
		return "", fmt.Errorf("it could not be built: %w", t.buildErr)
	}
	return t.runner.runHelper(ctx, command)
}

// remembered returns the answer that is on disk if that still holds. Otherwise it finds one, and keeps it if find
// says that it lasts.
func remembered[T any](t *tester, key string, holds func(T) bool, find func() (answer T, lasts bool)) (answer T) {
	memory := t.runner.selfTests
	if kept := memory.Get(key); kept != nil {
		defer kept.Close()
		if !t.runner.options.Retest && json.NewDecoder(kept.Reader()).Decode(&answer) == nil && holds(answer) {
			return answer
		}
		memory.Remove(key)
	}
	answer, lasts := find()
	if lasts {
		kept, _ := memory.Put(key, func(to io.Writer) error { return json.NewEncoder(to).Encode(answer) })
		kept.Close()
	}
	return answer
}

// driverStamp changes when one of the API's drivers is added, removed or replaced.
func driverStamp(api gpu.API, env *environment) string {
	var files []string
	drivers := env.drivers(api)
	for _, driver := range drivers {
		files = append(files, driver.Files()...)
	}
	return cacheKey(drivers, treeStamp(files))
}

// nodeStamp changes when a device node comes or goes, or when we gain or lose the right to open it.
func (r *Runner) nodeStamp() (stamp string) {
	const readAndWrite = 6
	for _, pattern := range r.deviceNodes {
		nodes, _ := filepath.Glob(pattern)
		for _, node := range nodes {
			var status syscall.Stat_t
			syscall.Stat(node, &status)
			stamp += fmt.Sprintln(node, status.Rdev, status.Mode, status.Gid, syscall.Access(node, readAndWrite))
		}
	}
	return stamp + fmt.Sprint(os.Geteuid())
}
