package main

import (
	"context"
	"fmt"
	"os"

	"gpurepro/internal/worktree"
	"gpurepro/repro"
)

type repositoryFlags struct {
	InRepository bool `help:"Give the repro a copy of the files that git tracks here, as is done during a git bisect."`
}

// findRepository returns the repository that the user is working in, if a repro may be shown its files.
// Nothing is shown unasked, since even a local folder may hold someone else's code. A bisection counts as asking.
func (f repositoryFlags) findRepository(ctx context.Context) (*worktree.Repository, error) {
	repository := worktree.FindRepository(ctx)
	switch {
	case repository == nil && f.InRepository:
		return nil, &repro.Problem{Key: "--in-repository", Message: "git finds no repository in the current folder"}
	case repository == nil, !repository.Bisecting && !f.InRepository:
		return nil, nil
	}
	return repository, nil
}

// copyFor returns nil for a repro that stands alone, which then keeps its cached builds.
func (f repositoryFlags) copyFor(ctx context.Context, t target) (*worktree.Copy, error) {
	switch {
	case t.visit == nil && f.InRepository:
		return nil, &repro.Problem{
			Key: "--in-repository", Message: "it takes a folder of your own; copy the repro's files to one",
		}
	case t.visit == nil, !f.InRepository && !t.visit.RefersToRepository(t.Files):
		return nil, nil
	}
	fmt.Fprintln(os.Stderr, "The repro runs in a copy of the files that git tracks here.")
	return t.visit.Copy(ctx, t.Files)
}

// suggestRepository explains a failure that may come from a file which only the repository has.
func suggestRepository(t target, result repro.Result) {
	if result.Verdict == repro.Inconclusive && t.preset == "" && !t.foreign && worktree.Climbs(t.Files) {
		fmt.Fprintln(os.Stderr, "Commands see only the repro's own folder.",
			"If they need files of the repository around it, add --in-repository.")
	}
}
