package runner

import (
	"os/exec"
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
	for need, name := range map[repro.Need]string{
		"lib:cusparse": "libcusparse-dev", "cmd:cuda-gdb": "cuda-gdb", "cmd:cuobjdump": "cuda-cuobjdump",
		"cmd:nvdisasm": "cuda-nvdisasm",
	} {
		if _, err := exec.LookPath(strings.TrimPrefix(string(need), "cmd:")); err == nil {
			continue // This machine has the real one.
		}
		if got := remedies[need]; got != "sudo apt-get install "+name+"-12-4" {
			t.Errorf("the remedy for %s is %q", need, got)
		}
	}
}
