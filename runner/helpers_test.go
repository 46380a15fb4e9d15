package runner

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/usage"
	"gpurepro/repro"
	"gpurepro/runner/internal/sandbox"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sharedSelfTests saves each test the second that PoCL takes to build a kernel.
var sharedSelfTests string

func TestMain(m *testing.M) {
	sharedSelfTests = must(os.MkdirTemp("", "gpurepro-self-tests-"))
	defer os.RemoveAll(sharedSelfTests)
	m.Run()
}

func newRunner(t testing.TB, options Options) *Runner {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler")
	}
	if options.selfTestDir == "" {
		options.selfTestDir = sharedSelfTests
	}
	return must(New(t.Context(), options))
}

func sandboxed(t testing.TB, options Options) *Runner {
	t.Helper()
	r := newRunner(t, options)
	if problem := r.SandboxProblem(); problem != nil {
		t.Skip(problem)
	}
	return r
}

// unsandboxed is a runner as it is where bubblewrap is missing.
func unsandboxed(t testing.TB, options Options) *Runner {
	r := newRunner(t, options)
	r.box, r.sandboxProblem, r.redactor = sandbox.Open(), exec.ErrNotFound, ownersSecrets(false)
	r.installer = newInstaller(r.box, r.options)
	return r
}

func bothWays(t *testing.T, options Options, test func(*testing.T, *Runner)) {
	t.Run("sandboxed", func(t *testing.T) { test(t, sandboxed(t, options)) })
	t.Run("unsandboxed", func(t *testing.T) { test(t, unsandboxed(t, options)) })
}

// jobOf takes a manifest, and then the name and content of each file.
func jobOf(manifest string, namesAndContents ...string) Job {
	files := repro.Files{repro.ManifestName: []byte(manifest)}
	for i := 0; i < len(namesAndContents); i += 2 {
		files[namesAndContents[i]] = []byte(namesAndContents[i+1])
	}
	return jobFor(must(repro.Load(files)))
}

func jobFor(r *repro.Repro) Job {
	return Job{Repro: r, Values: must(r.Resolve(nil)), Limits: repro.DefaultLimits()}
}

func jobIn(folder string) Job {
	return jobFor(must(repro.Load(must(repro.DefaultLimits().ReadFolder(os.DirFS(filepath.Join("testdata", folder)))))))
}

func script(text string) Job { return jobOf("run = '''\n" + text + "\n'''") }

const cHeaders = `#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
`

// program builds and runs C, with more of a manifest after the commands.
func program(source, manifest string) Job {
	return jobOf("build = 'cc main.c -o main -pthread'\nrun = './main'\n"+manifest, "main.c", cHeaders+source)
}

// A recording is a run's record, which has passed the checks that a server makes.
type recording struct {
	*repro.Record
	encoded string
}

func record(t testing.TB, r *Runner, job Job) recording {
	t.Helper()
	return recordWhile(t.Context(), t, r, job, func(repro.Event) {})
}

func recordWhile(ctx context.Context, t testing.TB, r *Runner, job Job, see func(repro.Event)) recording {
	t.Helper()
	record := &repro.Record{Repro: job.Repro, Values: job.Values}
	var meter usage.Meter
	var encoded strings.Builder
	var seq int64
	err := r.Run(ctx, job, func(e repro.Event) error {
		text := must(json.Marshal(e))
		if seq++; e.Seq != seq || len(text) > maxEventBytes {
			t.Errorf("event %d has the number %d and takes %d bytes", seq, e.Seq, len(text))
		}
		encoded.Write(text)
		see(e)
		if err := meter.Add(e, len(text), job.Limits); err != nil {
			return err
		}
		return record.Add(e)
	})
	if err != nil || record.Finish == nil {
		t.Fatalf("the run did not finish: %v", err)
	}
	return recording{record, encoded.String()}
}

// last passes over the steps that were made for stacks.
func (r recording) last() *repro.Step {
	steps := slices.DeleteFunc(slices.Clone(r.Steps), func(s *repro.Step) bool { return s.Inspected })
	return steps[len(steps)-1]
}

// output is that of the last step.
func (r recording) output() string {
	var lines []string
	for line := range r.last().Lines() {
		lines = append(lines, string(line.Text))
	}
	return strings.Join(lines, "\n")
}

func (r recording) log() string {
	var log strings.Builder
	r.WriteLog(&log)
	return log.String()
}

func (r recording) wantVerdict(t testing.TB, want repro.Verdict) {
	t.Helper()
	if result := r.Result(); result.Verdict != want {
		t.Fatalf("got %s %q (%s), want %s\n%.3000s", result.State, result.Verdict, result.Reason, want, r.log())
	}
}

func (r recording) wantOutput(t testing.TB, want string) {
	t.Helper()
	if len(r.Steps) == 0 || r.output() != want {
		t.Errorf("want the output %q, got %+v\n%.3000s", want, r.Finish, r.log())
	}
}

func (r recording) builds() (made, cached int) {
	for _, step := range r.Steps {
		if step.Cached {
			cached++
		} else if step.Build {
			made++
		}
	}
	return made, cached
}

func writeFile(name, content string) string {
	syscall.ForkLock.RLock() // A script cannot be run while some new child still holds it open.
	defer syscall.ForkLock.RUnlock()
	os.MkdirAll(filepath.Dir(name), 0o755)
	must(0, os.WriteFile(name, []byte(content), 0o755))
	return name
}

// pretendGPUs puts scripts in the place of nvidia-smi and of a toolkit, whose nvcc is cc with a macro for -G.
func pretendGPUs(t *testing.T) (toolkit string) {
	toolkit = t.TempDir()
	writeFile(toolkit+"/nvvm/version", "")
	writeFile(toolkit+"/bin/nvcc", `#!/bin/sh
[ "$1" = --version ] && exec echo "release 12.4, V12.4.1"
`+packagetest.PassSelfTest+`
[ "$NVCC_APPEND_FLAGS" = -G ] && set -- "$@" -DDEBUG
exec cc "$@"`)
	writeFile(toolkit+"/bin/nvidia-smi", `#!/bin/sh
case $1 in
--query-gpu=serial) printf '%s\n' 1650000000001 0 '[N/A]' ;;
--query-gpu*) for i in 0 1 2; do
  echo "$i, GPU-0000000$i-1111-2222-3333-444444444444, Test Card, 550.1, 8192, 8.6"
done ;;
*) echo "GPU-00000001-1111-2222-3333-444444444444, 1, 100" ;;
esac`)
	t.Setenv("PATH", toolkit+"/bin:/usr/bin:/bin")
	t.Setenv("CUDA_HOME", toolkit)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0,1,2")
	return toolkit
}
