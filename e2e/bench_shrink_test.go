package e2e

import (
	"bytes"
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"gpurepro/internal/testbed"
)

var peerTime = flag.Duration("shrink.peer-time", 10*time.Minute, "how long each peer in BenchmarkShrinking may take")

// sameBugScript asks of the peers what gpurepro works out from the manifest. The bug is an abort inside the driver,
// since a reducer that may rewrite code can print a wrong result's message with no OpenCL at all.
const sameBugScript = `#!/bin/sh
cc -Wall -Wno-unused main.c -o main -lOpenCL 2>warnings && [ ! -s warnings ] || exit 1
timeout 30 ./main 4096 >/dev/null 2>bug
[ $? = 134 ] && grep -q 'setup_kernel_arg_array_with_locals: Assertion' bug || exit 1
timeout 30 ./main 64 >/dev/null
`

// Each reducer gets the same program, all the cores and an empty kernel cache. One that has not finished in its time
// counts with that time and with what it had left, so the ratio of times is then an upper bound.
func BenchmarkShrinking(b *testing.B) {
	testbed.NeedOpenCL(b)
	testbed.Need(b, "cvise", "shrinkray")
	original := testbed.Path(b, "e2e/testdata/shrink-opencl")
	source, cores := string(check(os.ReadFile(filepath.Join(original, "main.c")))), strconv.Itoa(runtime.NumCPU())

	out := filepath.Join(b.TempDir(), "out")
	ours := testbed.Time(func() {
		if got := gpurepro(b, "shrink", original, "--out", out); got.status != 0 {
			b.Fatal(got)
		}
	})
	ourLines := describeResult(b, "gpurepro", out, ours)

	fastest, itsLines := time.Duration(0), 0
	for _, peer := range [][]string{
		{"cvise", "--n", cores, "./test.sh", "main.c"},
		{"shrinkray", "--ui=basic", "--no-history", "--parallelism", cores, "./test.sh", "main.c"},
	} {
		folder := folderOf(b, "main.c", source, "test.sh", sameBugScript)
		took := runPeer(b, folder, source, peer)
		lines := describeResult(b, peer[0], folder, took)
		if fastest == 0 || took < fastest || took == fastest && lines < itsLines {
			fastest, itsLines = took, lines
		}
	}
	testbed.Ratio(b, []time.Duration{ours}, []time.Duration{fastest})
	b.ReportMetric(float64(ourLines)/float64(itsLines), "×lines")
}

func runPeer(b *testing.B, folder, source string, words []string) time.Duration {
	ctx, cancel := context.WithTimeout(b.Context(), *peerTime)
	defer cancel()
	peer := exec.CommandContext(ctx, words[0], words[1:]...)
	peer.Dir, peer.Env = folder, append(os.Environ(), "XDG_CACHE_HOME="+b.TempDir(), "TMPDIR="+b.TempDir())
	peer.SysProcAttr, peer.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 15*time.Second
	peer.Cancel = func() error { return syscall.Kill(-peer.Process.Pid, syscall.SIGINT) }
	began := time.Now()
	output, err := peer.CombinedOutput()
	if ctx.Err() != nil {
		syscall.Kill(-peer.Process.Pid, syscall.SIGKILL)
		b.Logf("%s had not finished after %s, and counts with that time.", words[0], *peerTime)
		return *peerTime
	}
	// C-Vise exits with 0 also when the original fails the test.
	if err != nil || string(check(os.ReadFile(filepath.Join(folder, "main.c")))) == source {
		b.Fatalf("%s gave up: %v\n%s", words[0], err, output)
	}
	return time.Since(began)
}

// describeResult returns how many lines are left. It logs the bytes too, since a peer that was stopped may have joined
// its lines. The original has no warning.
func describeResult(b *testing.B, reducer, folder string, took time.Duration) (lines int) {
	name := filepath.Join(folder, "main.c")
	source, err := os.ReadFile(name)
	if err != nil {
		b.Fatal(err)
	}
	lines = bytes.Count(source, []byte("\n"))
	compiled := invoke(b, command(b, "cc", "-Wall", "-c", name, "-o", os.DevNull))
	warnings := bytes.Count([]byte(compiled.stderr), []byte("warning:"))
	b.Logf("%s: %s, %d lines, %d bytes, %d warnings under -Wall",
		reducer, took.Round(time.Second), lines, len(source), warnings)
	b.ReportMetric(float64(lines), reducer+"-lines")
	b.ReportMetric(float64(warnings), reducer+"-warnings")
	b.ReportMetric(took.Seconds(), reducer+"-s")
	return lines
}
