package signature

import (
	"testing"

	"gpurepro/repro"
	"gpurepro/runner/internal/reduce"
)

func TestALineMayDifferOnlyWhereTheOriginalsDid(t *testing.T) {
	bug := repro.Case{Symptoms: []repro.Symptom{{Output: "."}}}
	attempt := repro.Attempt{Outcome: repro.Symptomatic, Ending: "exit 1"}
	printing := func(line string) *repro.Step {
		return &repro.Step{End: &repro.End{Matches: map[string]repro.Match{".": {Text: line}}}}
	}
	for _, example := range []struct {
		first, second, candidate string
		same                     bool
	}{
		{first: "got 45, want 55", second: "got 45, want 55", candidate: "got 45, want 55", same: true},
		{first: "got 45, want 55", second: "got 45, want 55", candidate: "got 0, want 55"},
		{first: "got 45, want 55", second: "got 47, want 55", candidate: "got 9, want 10", same: true},
		{first: "sum got 45", second: "sum got 47", candidate: "mean got 45"},
		{first: "got 45 in 12 ms", second: "got 45 in 13 ms", candidate: "got 45 in 2 ms", same: true},
		{first: "got 45 in 12 ms", second: "got 45 in 13 ms", candidate: "got 0 in 2 ms"},
		{first: "at 0x7f0012345678", second: "at 0x7f0012345678", candidate: "at 0x7f00aaaaaaaa", same: true},
	} {
		known := New(bug, nil, nil)
		known.Learn(attempt, printing(example.first), reduce.Candidate{})
		known.Learn(attempt, printing(example.second), reduce.Candidate{})
		if known.Matches(attempt, printing(example.candidate), reduce.Candidate{}) != example.same {
			t.Errorf("wrong about %+v", example)
		}
	}
}
