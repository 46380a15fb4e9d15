package runner

import (
	"slices"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/repro/presets"
)

func TestEveryNeedOfAPresetHasARemedy(t *testing.T) {
	for _, machine := range []repro.Machine{{}, {GPU: "Test Card"}, {GPU: "Test Card", Toolkit: "12.4.1"}} {
		for _, preset := range presets.All() {
			for _, need := range preset.Repro.Needs {
				if advice := remedy(need, machine); !strings.Contains(advice, "install") {
					t.Errorf("on %s, the remedy for %s is %q", machine, need, advice)
				}
			}
		}
	}
}

func TestAToolkitsMissingPartsAreNamedWithItsVersion(t *testing.T) {
	pretendGPUs(t)
	r := newRunner(t, Options{})
	var rows []string
	r.DescribeAPIs(func(label, value string) { rows = append(rows, label+": "+value) })
	if !slices.Contains(rows, "GPU 2: "+r.Seats()[0].Machine.String()) {
		t.Errorf("the rows are %q", rows)
	}
	remedies := r.Remedies(t.Context(), []repro.Need{"lib:cusparse"})
	if got := remedies["lib:cusparse"]; got != "sudo apt-get install libcusparse-dev-12-4" {
		t.Errorf("the remedy is %q", got)
	}
}
