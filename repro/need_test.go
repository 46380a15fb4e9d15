package repro_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestAMachineLacksWhatItsFactsRuleOut(t *testing.T) {
	gpu := repro.Machine{GPU: "A100", Toolkit: "12.10.1", Capability: "8.0", GPUMemory: 40 << 30, GPUs: 2}
	gpu.Driver = "550.54.15"
	cpu := repro.Machine{Toolkit: "13.0.88", OpenCL: []string{"PoCL"}}
	for _, c := range []struct {
		need         string
		onGPU, onCPU bool
		words        string
	}{
		{"cuda", true, false, "CUDA (an NVIDIA GPU"},
		{"opencl", false, true, "an OpenCL platform"},
		{"cuda >= 12.4", true, false, "CUDA 12.4 or later"},
		{"cuda>=12.10.2", false, false, "CUDA 12.10.2 or later"},
		{"cuda==12.10", true, false, "with CUDA 12.10"},
		{"cuda==12.1", false, false, "with CUDA 12.1"},
		{"cuda<=12.10", true, false, "CUDA 12.10 or earlier"},
		{"cuda>12.10", false, false, "CUDA after 12.10"},
		{"cuda!=12", false, false, "CUDA other than 12"},
		{"cuda >= 12.4, < 13", true, false, "CUDA 12.4 or later and before 13"},
		{"driver>=550", true, false, "with driver 550 or later"},
		{"driver<550", false, false, "with driver before 550"},
		{"python:numpy>=2,<3", true, true, "the Python module numpy 2 or later and before 3"},
		{"sm>=80", true, false, "sm_80"},
		{"sm>=100", false, false, "sm_100"},
		{"vram>=40GiB", true, false, "40GiB of memory"},
		{"vram>=43GB", false, false, "43GB of memory"},
		{"gpus>=2", true, false, "2 GPUs"},
		{"gpus>=10", false, false, "10 GPUs"},
		{"lib:stdc++", true, true, "the library stdc++"},
		{"cmd:compute-sanitizer", true, true, "the command compute-sanitizer"},
		{"python:torch.cuda", true, true, "the Python module torch.cuda"},
	} {
		needs := reprotest.Load(t, "run = 'x'\nneeds = ['"+c.need+"']").Needs
		onGPU, onCPU := len(gpu.Lacks(needs)) == 0, len(cpu.Lacks(needs)) == 0
		if words := repro.DescribeNeeds(needs); onGPU != c.onGPU || onCPU != c.onCPU || !strings.Contains(words, c.words) {
			t.Errorf("%s: met with a GPU %t, without %t, in words %q", c.need, onGPU, onCPU, words)
		}
	}
}

func TestANeedThatTheFirstReleaseLacksRequiresAFeature(t *testing.T) {
	for need, want := range map[string][]repro.Feature{
		"cuda>=12.4": nil, "python:numpy": nil, "nvidia": {"nvidia"},
		"cuda<13": {"cuda_bounds"}, "driver>=550": {"driver"}, "python:numpy>=2": {"python_bounds"},
	} {
		got := reprotest.Load(t, "run = 'x'\nneeds = ['"+need+"']").Features()
		if !slices.Equal(got, want) || len(got) > 0 && !slices.Contains(repro.Features(), got[0]) {
			t.Errorf("%s requires %v", need, got)
		}
	}
}

func TestNeedsAreListedOnceAndCountGPUs(t *testing.T) {
	r := reprotest.Load(t, "run = 'x'\nneeds = ['cuda', 'gpus>=4', 'cuda']")
	if !slices.Equal(r.Needs, []repro.Need{"cuda", "gpus>=4"}) || r.GPUs() != 4 {
		t.Errorf("needs %v, %d GPUs", r.Needs, r.GPUs())
	}
}

func TestValuesAreCheckedAndSpelledOneWay(t *testing.T) {
	r := reprotest.Load(t, `run = "x"
params.n = { default = 8, min = 1, max = 2000000 }
params.rate = { default = 0.5, min = 0, max = 1 }
params.mode = { default = "fast", choices = ["fast", "exact"] }`)
	resolve := func(text string) (repro.Values, error) {
		var given repro.Values
		if err := json.Unmarshal([]byte(text), &given); err != nil {
			return nil, err
		}
		return r.Resolve(given)
	}
	for given, want := range map[string]repro.Values{
		`{}`:                             {"n": "8", "rate": "0.5", "mode": "fast"},
		`{"n": 1e6, "rate": "-0"}`:       {"n": "1000000", "rate": "0", "mode": "fast"},
		`{"n": " 010", "mode": "exact"}`: {"n": "10", "rate": "0.5", "mode": "exact"},
	} {
		if got, err := resolve(given); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s gave %v, %v", given, got, err)
		}
	}
	for given, want := range map[string]string{
		`{"n": 0}`:         "n: must be a whole number from 1 to 2000000",
		`{"n": 1.5}`:       "n: must be a whole number",
		`{"n": "1,000"}`:   `not "1,000"`,
		`{"n": "1; ls"}`:   "n: must be a whole number",
		`{"rate": "NaN"}`:  "rate: must be a number from 0 to 1",
		`{"mode": "slow"}`: "mode: must be one of fast, exact",
		`{"mdoe": "fast"}`: `mdoe: unknown parameter; did you mean "mode"?`,
		`{"n": true}`:      "n: must be a number or a string",
		`[1]`:              "params: must be an object",
	} {
		if _, err := resolve(given); !strings.Contains(problemOf(t, err).Error(), want) {
			t.Errorf("%s gave %v, want %s", given, err, want)
		}
	}
}
