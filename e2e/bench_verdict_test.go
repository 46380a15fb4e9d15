package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
)

// settle lets the agent ready its next sandbox, which would otherwise slow the baseline.
const settle = 50 * time.Millisecond

func startFleet(b *testing.B) *testbed.Server {
	testbed.NeedSandbox(b)
	server := testbed.StartServer(b, "--local-agent=false")
	server.StartAgent("box", "--accept", "approved")
	return server
}

func timeToVerdict(b *testing.B, server *testbed.Server, manifest string, files ...string) time.Duration {
	defer time.Sleep(settle)
	return testbed.Time(func() {
		if run := server.Await(server.Submit(manifest, files...).Runs[0].ID); run.Verdict != repro.Reproduced {
			b.Fatalf("got %+v", run)
		}
	})
}

func BenchmarkSubmitToVerdict(b *testing.B) {
	server := startFleet(b)
	source := func(version int) string {
		return fmt.Sprintf("#include <stdio.h>\nint main(void) { puts(\"wrong %d\"); }\n", version)
	}
	folder := folderOf(b, "main.c", source(0))
	for step, name := range []string{"cached build", "first build"} {
		b.Run(name, func(b *testing.B) {
			version := 0
			testbed.Compare(b, 100, func() time.Duration {
				version += step
				manifest := "build = 'cc main.c'\nrun = './a.out'\nsymptom.output = 'wrong'"
				return timeToVerdict(b, server, manifest, "main.c", source(version))
			}, func() time.Duration { return timeByHand(b, folder, "cc main.c && ./a.out") })
		})
	}
}

func BenchmarkMillionLinesUntilCommitted(b *testing.B) {
	server, folder := startFleet(b), b.TempDir()
	timeByHand(b, folder, "seq 1000000 >lines")
	testbed.Compare(b, 9, func() time.Duration {
		return timeToVerdict(b, server, "run = 'seq 1000000 | cat'\nsymptom.output = '^1000000$'")
	}, func() time.Duration { return timeByHand(b, folder, "gzip <lines") })
}

func BenchmarkPresetsOnAGPU(b *testing.B) {
	const rounds = 5
	server, agent := startGPUFleet(b, "--share-gpu") // or it would wait out each baseline as other work
	ready := func() {
		testbed.Eventually(b, "the GPU was checked", func() bool {
			return strings.Contains(server.Get("/agents/"+agent.AgentID).Body, ">Ready<")
		})
	}
	for _, preset := range presets.All() {
		if !preset.Uses(repro.NeedCUDA) {
			continue
		}
		runCases := buildByHand(b, preset.Repro)
		var untraced, inAttempts, whole, baseline []time.Duration
		for range 1 + rounds {
			ready()
			began := time.Now()
			id := server.SubmitPreset(preset.Name).Runs[0].ID
			server.Await(id) // polling would slow each attempt, as docs/performance.md explains
			took := time.Since(began)
			run := awaitOnGPU(b, server, id)
			in, after := untracedAttempts(b, server, id)
			whole, untraced, inAttempts = append(whole, took), append(untraced, took-after), append(inAttempts, in)
			ready()
			baseline = append(baseline, runCases(run))
		}
		b.Run(preset.Name+"/untraced", func(b *testing.B) {
			testbed.Ratio(b, untraced[1:], baseline[1:])
			b.ReportMetric(testbed.Quantile(inAttempts[1:], 0.5).Seconds()*1e3, "ms-in-attempts")
		})
		b.Run(preset.Name+"/with timeline", func(b *testing.B) { testbed.Ratio(b, whole[1:], baseline[1:]) })
	}
}

// untracedAttempts says how long the untraced attempts took, and how long the run went on after the last of them,
// by the agent's clock.
func untracedAttempts(b testing.TB, server *testbed.Server, id string) (total, after time.Duration) {
	db := check(store.Open(b.Context(), filepath.Join(server.Data, store.FileName)))
	defer db.Close()
	record, _, err := db.Record(b.Context(), check(db.Run(b.Context(), id)))
	for _, step := range check(record, err).Steps {
		if !step.Build && step.Counts() {
			total, after = total+step.Ended-step.Began, record.Time-step.Ended
		}
	}
	return total, after
}
