package e2e

import (
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/repro"
)

// The channel may be a small one on disk, which needs only CUDA 12.4.
func TestAPresetIsSweptOverToolkitsOnAGPU(t *testing.T) {
	server, _ := startGPUFleet(t, "--install-packages")
	packagetest.NeedMicromamba(t)
	report := server.SubmitPreset("stream-overlap")
	own := strings.Split(awaitOnGPU(t, server, report.Runs[0].ID).Machine.Toolkit, ".")
	request := `{"package": "cuda", "values": ["12.4", "` + own[0] + "." + own[1] + `"]}`

	got := awaitSweep(t, server.API, requestSweep(server.API, report.ID, request), hasEnded)
	t.Log(got.Conclusion)
	if got.State != repro.Finished {
		t.Fatalf("got %+v", got)
	}
	for _, point := range got.Points {
		run := server.API.Run(point.Run)
		t.Log(point.Value, point.Verdict, run.Machine, run.Cases[0].Software)
		if point.Verdict != repro.Reproduced || !strings.HasPrefix(run.Machine.Toolkit, point.Value+".") {
			t.Errorf("got %+v", point)
		}
		if len(kernelOverlaps(server, run.ID, "as-reported")) == 0 {
			t.Errorf("%s has no timeline", point.Value)
		}
	}
}
