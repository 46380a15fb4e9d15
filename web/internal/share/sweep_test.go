package share

import (
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

func TestALongAnswerLeavesAPreviewItsVerdictAndSaysWhereItWasFound(t *testing.T) {
	long := strings.Repeat("long ", 100)
	answer := &summary.Sweep{}
	answer.Conclusion, answer.Configuration = "Broke in "+long, "another"
	got := Description(Subject{
		Sweep: answer, Uploaded: true,
		Result: repro.Result{
			State: repro.Finished, Verdict: repro.NotReproduced, Reason: long, Warnings: []string{long},
			Prebuilt: true, Machine: &repro.Machine{GPU: long},
		},
	})
	if length(got) > maxDescription || !strings.HasPrefix(got, "Broke in long") ||
		!strings.Contains(got, "(on another machine). Not reproduced on long") || !strings.Contains(got, "Warning") {
		t.Errorf("the preview has %d characters: %s", length(got), got)
	}
}
