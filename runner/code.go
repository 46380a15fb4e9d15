package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/internal/listing"
	"gpurepro/internal/suspects"
	"gpurepro/internal/words"
	"gpurepro/repro"
	"gpurepro/runner/internal/devicecode"
)

// codeTime bounds the work on the generated code of a run's cases, and again of each suspect that helps.
const codeTime = 2 * time.Minute

var errCodeTime = errors.New("we ended it at the time limit for generated code")

// A codeKeeper keeps the device code of one build, for the cases that share it.
type codeKeeper struct {
	*run
	attempts *attempter
	built    *build
	cases    []repro.Case
	suspect  suspects.Suspect
}

// keepCode keeps the device code in the cases' latest builds, which were made under the suspect. It fails only if
// the run was cancelled.
func keepCode(runCtx context.Context, attempts *attempter, cases []repro.Case, suspect suspects.Suspect) error {
	if attempts.job.NoArtifacts || !mayCallNVCC(attempts.job.Repro) {
		return nil
	}
	ctx, cancel := awake.WithTimeoutCause(runCtx, codeTime, errCodeTime)
	defer cancel()
	for _, k := range codeKeepers(attempts, cases, suspect) {
		switch err := k.keep(ctx); {
		case err == nil:
		case context.Cause(ctx) == errCodeTime, context.Cause(ctx) == errRunTime:
			k.journal.note("Some generated code is missing, because the time for it ran out.")
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		default:
			k.journal.note("The generated code of %s is missing: %s.", k.cases[0].Name, k.runner.publicText(err))
		}
	}
	return nil
}

// mayCallNVCC also looks inside the files, for a makefile or a script.
func mayCallNVCC(of *repro.Repro) bool {
	for name, content := range of.Sources() {
		if path.Ext(name) == ".cu" || of.Uses(repro.NeedCUDA) && bytes.Contains(content, []byte("nvcc")) {
			return true
		}
	}
	return slices.ContainsFunc(of.Cases, func(c repro.Case) bool { return strings.Contains(c.Build, "nvcc") })
}

// codeKeepers gives one for each build that succeeded.
func codeKeepers(attempts *attempter, cases []repro.Case, suspect suspects.Suspect) []*codeKeeper {
	var keepers []*codeKeeper
	for _, c := range cases {
		built := attempts.builds.latestOf(c)
		if built.folder == nil {
			continue
		}
		i := slices.IndexFunc(keepers, func(k *codeKeeper) bool {
			return k.built.folder == built.folder && forcesJIT(k.cases[0]) == forcesJIT(c)
		})
		if i < 0 {
			keeper := &codeKeeper{run: attempts.run, attempts: attempts, built: built, suspect: suspect}
			i, keepers = len(keepers), append(keepers, keeper)
		}
		keepers[i].cases = append(keepers[i].cases, c)
	}
	return keepers
}

func forcesJIT(c repro.Case) bool {
	return c.Env["CUDA_FORCE_PTX_JIT"] == "1" || strings.Contains(c.Run, "CUDA_FORCE_PTX_JIT=1")
}

func (k *codeKeeper) keep(ctx context.Context) error {
	key := k.cacheKey()
	if found, content := k.cached(key); content != nil {
		if len(found.Kernels)+found.Omitted > 0 {
			begin, end := k.begin(), repro.End{}
			begin.Cached = true
			number := k.attempts.steps.begin(begin)
			k.record(&end, found, content)
			k.journal.add(repro.Event{Step: number, End: &end})
		}
		return nil
	}
	if found, err := k.findTools(ctx); !found {
		return err
	}
	return k.inspect(ctx, func(end *repro.End, found listing.Listing) {
		content, _ := json.Marshal(found) // Strings and numbers cannot fail.
		k.cache(key, content)
		k.record(end, found, content)
	})
}

func (k *codeKeeper) begin() repro.Begin {
	return repro.Begin{
		Purpose: repro.Purpose{Case: k.cases[0].Name, Inspected: true}, Build: true,
		Command: k.built.begin.Command, Env: k.built.begin.Env,
	}
}

func (k *codeKeeper) findTools(ctx context.Context) (found bool, err error) {
	var missing []string
	for _, tool := range devicecode.Tools {
		met, _, err := k.runner.meets(ctx, tool, k.environments[k.cases[0].Name])
		if err != nil {
			return false, err
		}
		if _, name := tool.Split(); !met {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		k.journal.note("There is no generated code, because the CUDA toolkit here lacks %s.", words.List(missing))
	}
	return len(missing) == 0, nil
}

// record adds a listing to the step that is running.
func (k *codeKeeper) record(end *repro.End, found listing.Listing, content []byte) {
	number, artifact := len(k.journal.record.Steps), repro.Artifact{Name: listing.Artifact, Generated: true}
	switch {
	case len(found.Kernels) == 0 && found.Omitted > 0:
		k.journal.note("The generated code of %s is missing: no kernel is both for this GPU and under %s.",
			k.cases[0].Name, listing.MaxBytes)
	case len(found.Kernels) == 0:
	case !k.attempts.steps.keepArtifact(number, end, artifact, content):
		k.journal.note("The generated code of %s is missing, because a run keeps only %s of artifacts and code.",
			k.cases[0].Name, repro.MaxArtifactBytes)
	default:
		for _, c := range k.cases {
			end.Code = append(end.Code, found.RunBy(c.Run).Summary(c.Name, k.suspect.Name))
		}
	}
}
