package compare

import (
	"slices"
	"testing"

	"gpurepro/repro"
	"gpurepro/store"
)

func TestNoTwoRowsReadTheSame(t *testing.T) {
	run := func(id, openCL string, versions ...string) store.Run {
		r := store.Run{Result: repro.Result{ID: id, Machine: &repro.Machine{GPU: "H100", OpenCL: []string{openCL}}}}
		for i, version := range versions {
			software := []repro.Software{{Name: "numpy", Version: version}, {Name: "sampled", Version: id}}
			r.Cases = append(r.Cases, repro.CaseResult{Name: string(rune('a' + i)), Software: software, Declared: 1})
		}
		return r
	}
	got := Labels([]store.Run{
		run("1", "PoCL", "2"), run("2", "PoCL", "1"), run("3", "Rusticl", "1"), run("4", "PoCL"), run("5", "PoCL"),
		run("6", "PoCL", "1", "1", "2"), run("7", "PoCL", "1", "2", "2"),
	})
	want := []string{
		"numpy 2", "numpy 1 · OpenCL PoCL", "numpy 1 · OpenCL Rusticl", "run 4", "run 5",
		"numpy 1 and 2 · numpy 1 in a and b; 2 in c", "numpy 1 and 2 · numpy 1 in a; 2 in b and c",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
