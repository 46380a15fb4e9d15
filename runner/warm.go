package runner

import (
	"bufio"
	"context"
	"fmt"

	"gpurepro/internal/suspects"
	"gpurepro/repro"
)

// warmUp makes the unjudged attempt of a warm case, unless it has been made, and keeps the HOME that it leaves.
// How it ends does not matter: a program that crashes or hangs has usually compiled its kernels by then.
func (a *attempter) warmUp(ctx context.Context, c repro.Case, suspect suspects.Suspect, built *build) error {
	purpose := warmUpFor(c, suspect)
	if !c.Warm || built.failed || a.homes[purpose] != nil {
		return nil
	}
	request := a.runStep(c, suspect, 1, built)
	request.Purpose, request.collectFrom = purpose, homeDir
	request.collect = func(_ int, _ *repro.End, folder *bufio.Reader) (err error) {
		a.homes[purpose], err = a.runner.storeFolder("", folder)
		if err != nil {
			return fmt.Errorf("the HOME that the warm-up of %s left could not be kept: %w", c.Name, err)
		}
		return nil
	}
	_, _, err := a.steps.execute(ctx, request)
	return err
}

// warmUpFor names the warm-up that a case starts from under a suspect. Any setting may change which kernels are
// compiled, and how, so each that is judged has its own.
func warmUpFor(c repro.Case, suspect suspects.Suspect) repro.Purpose {
	if suspect.Name == suspects.Unchanged || suspect.Gathers {
		return repro.Purpose{Case: c.Name, WarmUp: true}
	}
	return repro.Purpose{Case: c.Name, Suspect: suspect.Name, WarmUp: true}
}

// cachesInHome moves the kernel caches that would be in TMPDIR. Those of drivers and of Triton are in HOME already.
func cachesInHome(root string) variables {
	return variables{"TORCHINDUCTOR_CACHE_DIR": root + homeDir + "/.cache/torchinductor"}
}
