package runner

import (
	"slices"
	"testing"

	"gpurepro/repro"
)

func TestOnlyUntrackedFoldersOfARepositoryCountAsHidden(t *testing.T) {
	r := &run{runner: newRunner(t, Options{}), job: script("true")}
	if r.runner.SandboxProblem() != nil {
		t.Skip(r.runner.SandboxProblem())
	}
	r.job.Repository = &RepositoryCopy{Aliases: []string{"/srv/project"}, Tracked: []string{"src/lib.h"}}
	env := map[string]string{"CPATH": "/srv/project/src", "LD_LIBRARY_PATH": "/srv/project/build"}
	hidden := r.hiddenFrom(repro.Begin{Purpose: repro.Purpose{Case: "default"}, Env: env})
	if !slices.Equal(hidden, []string{"/srv/project/build"}) {
		t.Errorf("got %q", hidden)
	}
}
