package agent

import (
	"slices"
	"testing"

	"gpurepro/repro"
	"gpurepro/runner"
)

func TestARunOnTwoGPUsWaitsOnlyForWhatWillPass(t *testing.T) {
	for name, test := range map[string]struct {
		second          gpu
		spared, want    []int
		forNow, reserve bool
	}{
		"free":          {second: gpu{model: "A"}, want: []int{0, 1}},
		"with our run":  {second: gpu{model: "A", busy: true}, forNow: true, reserve: true},
		"other work":    {second: gpu{model: "A", otherWork: true}, forNow: true},
		"withdrawn":     {second: gpu{model: "A", problem: "it fell off the bus"}},
		"switched off":  {second: gpu{model: "A"}, spared: []int{1}},
		"another model": {second: gpu{model: "B"}},
	} {
		a := &agent{gpus: map[int]*gpu{0: {model: "A"}, 1: &test.second}}
		got, answer := a.freeGPUs(runner.Seat{Machine: repro.Machine{GPU: "A"}}, 2, test.spared)
		if !slices.Equal(got, test.want) || (answer.Decline == "") != (got != nil) ||
			answer.ForNow != test.forNow || answer.Reserve != test.reserve {
			t.Errorf("%s: got %v and %+v", name, got, answer)
		}
	}
}
