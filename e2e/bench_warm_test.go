package e2e

import (
	"cmp"
	"fmt"
	"os"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// Each side makes one cold attempt and then 50 warm ones, from a build that it has already.
// GPUREPRO_BENCH_REPRO may name the folder of another repro with one case.
func BenchmarkWarmAttempts(b *testing.B) {
	const attempts = 50
	testbed.NeedOpenCL(b)
	testbed.Need(b, "cmake")
	server := startFleet(b)
	folder := cmp.Or(os.Getenv("GPUREPRO_BENCH_REPRO"), testbed.Path(b, "runner/testdata/cmake-kernels"))
	files := check(repro.DefaultLimits().ReadFolder(os.DirFS(folder)))
	c := check(repro.Load(files)).Cases[0]
	built := b.TempDir()
	check(0, os.CopyFS(built, os.DirFS(folder)))
	timeByHand(b, built, c.Build)
	files[repro.ManifestName] = fmt.Appendf(nil, "needs = ['opencl']\nbuild = %q\nrun = %q\nrepeat = %d\n"+
		"warm = true\ntrace = false\nsymptom.exit = 0", c.Build, c.Run, attempts)

	testbed.Compare(b, 3, func() time.Duration {
		return testbed.Time(func() {
			if run := server.Await(server.SubmitFiles(files).Runs[0].ID); !run.Verdict.ShowedBug() {
				b.Fatalf("no attempt succeeded: %+v", run)
			}
		})
	}, func() (total time.Duration) {
		emptyCache, succeeded := "XDG_CACHE_HOME="+b.TempDir(), false
		for range 1 + attempts {
			took, _, err := byHand(built, c.Run, emptyCache)
			total, succeeded = total+took, succeeded || err == nil
		}
		if !succeeded {
			b.Fatal("no attempt succeeded by hand")
		}
		return total
	})
}
