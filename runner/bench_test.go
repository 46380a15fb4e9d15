package runner

import (
	"syscall"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// The baseline is a helper command, which has the same sandbox and supervisor but no sampler. The program
// keeps every core busy, so that sampling cannot hide on an idle one.
func BenchmarkBusyProgramWhileSampled(b *testing.B) {
	const busy = `for core in $(seq $(nproc)); do (i=0; while [ $i -lt 600000 ]; do i=$((i + 1)); done) & done; wait`
	r, job := sandboxed(b, Options{}), script(busy)
	sampled := func() { must(0, r.Run(b.Context(), job, func(repro.Event) error { return nil })) }
	env := r.bareEnvironment(nil, r.seats[0].toolkit, job.Repro)
	unsampled := func() { must(r.runHelper(b.Context(), helperCommand{script: busy, env: env})) }
	var ours, whole time.Duration
	testbed.Compare(b, 31, func() time.Duration {
		before, took := ownProcessorTime(), testbed.Time(sampled)
		ours, whole = ours+ownProcessorTime()-before, whole+took
		return took
	}, func() time.Duration { return testbed.Time(unsampled) })
	// Two per cent is within the noise of a shared machine's clock, but not of this figure.
	b.ReportMetric(100*ours.Seconds()/whole.Seconds(), "%-of-a-core")
}

func ownProcessorTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
