package runner

import (
	"context"
	"errors"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"gpurepro/internal/awake"
	"gpurepro/repro"
	"gpurepro/runner/internal/stacks"
)

const (
	// stackTime bounds the search for a run's stacks, apart from the time that two attempts need to hang.
	stackTime = 3 * time.Minute
	// steadyStackTries is how often a bug that has always shown may stay away before we give up.
	steadyStackTries = 2
)

var (
	errStackTime    = errors.New("we ended it at the time limit for stacks")
	compiledSources = strings.Fields(".c .cc .cpp .cxx .cu .hip .f .f90")
)

// A stackSearch gets the stacks of one bug case, by attempts that are not judged.
type stackSearch struct {
	*run
	attempts *attempter
	bug      repro.Case
	met      *troubles

	built     *build
	withLines bool // built records lines
	tools     []installedTool
	made      int
}

// takeStacks follows the verdict in every kind of run. It fails only if the run was cancelled.
func takeStacks(runCtx context.Context, attempts *attempter) error {
	limit := stackTime + 2*attempts.job.Repro.Timeout
	ctx, cancel := awake.WithTimeoutCause(runCtx, limit, errStackTime)
	defer cancel()
	for _, c := range attempts.job.Repro.Cases {
		met := attempts.troubles[c.Name]
		if met == nil {
			continue
		}
		s := stackSearch{run: attempts.run, attempts: attempts, bug: c, met: met, built: attempts.builds.latestOf(c)}
		switch err := s.search(ctx); {
		case context.Cause(ctx) == errStackTime, context.Cause(ctx) == errRunTime:
			s.journal.note("Some stacks may be missing, because the time for them ran out.")
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			s.journal.note("The stacks of %s are incomplete: %s.", c.Name, s.runner.publicText(err))
		}
	}
	return nil
}

func (s *stackSearch) search(ctx context.Context) error {
	defer s.close()
	if s.met.times[gpuException] > 0 {
		if found, err := s.findException(ctx); found || err != nil {
			return err
		}
	}
	switch {
	case s.met.times[crash] > 0:
		return s.findOnHost(ctx, crash, nil)
	case s.met.times[hang] > 0:
		return s.findOnHost(ctx, hang, s.met.atHang)
	case s.met.times[hintedCrash] > 0 && s.has(ctx, append(stacks.HostDebuggers, s.gpuStacks().Debugger)...):
		return s.findOnHost(ctx, hintedCrash, nil)
	}
	return nil
}

func (s *stackSearch) close() {
	for _, tool := range s.tools {
		tool.env.Close()
	}
	if s.built != s.attempts.builds.latest[s.bug.Name] && s.withLines {
		s.built.folder.Close()
	}
}

// findException goes on to the next recipe until one names the thread.
func (s *stackSearch) findException(ctx context.Context) (found bool, err error) {
	var missing []string
	var whyMissing error
	for _, recipe := range s.gpuStacks().Recipes {
		if err := s.findGPUTool(ctx, recipe.Tool); err != nil {
			missing, whyMissing = append(missing, recipe.Tool), err
			continue
		}
		attempt := func() (*sighting, error) { return s.attemptByRecipe(ctx, recipe) }
		seen, err := s.repeat(gpuException, attempt)
		found = found || seen.happened
		if seen.happened && err == nil && s.rebuildFor(ctx, seen) {
			seen, err = s.repeat(gpuException, attempt)
		}
		if err != nil || seen.happened && seen.stacks[0].Thread != "" {
			return found, err
		}
	}
	switch {
	case found, ctx.Err() != nil:
	case len(missing) > 0:
		s.journal.note("The GPU exception of %s has no stack, because this machine could not install %s: %s.",
			s.bug.Name, strings.Join(missing, " or "), s.runner.publicText(whyMissing))
	default:
		s.noteHidden(gpuException)
	}
	return found, ctx.Err()
}

// findOnHost starts from what a deciding attempt showed, if any did.
func (s *stackSearch) findOnHost(ctx context.Context, kind trouble, seen *sighting) (err error) {
	if kind == hang {
		s.findKernelDebugger(ctx)
	}
	hasDebugger := s.findDebugger(ctx)
	if !hasDebugger && !s.runsPython() {
		return ctx.Err()
	}
	attempt := func() (*sighting, error) { return s.attemptUnderDebugger(ctx, kind) }
	if seen == nil || seen.lacksPython || len(s.tools) > 0 {
		seen, err = s.repeat(kind, attempt)
	}
	switch {
	case err != nil:
		return err
	case !seen.happened:
		s.noteHidden(kind)
	case hasDebugger && !hasKind(seen.stacks, repro.HostStack):
		s.journal.note("The debugger could not read the processes of %s within %s. "+
			"This machine may forbid tracing, as with a ptrace_scope above 1.", s.bug.Name, debuggerTime)
	case s.rebuildFor(ctx, seen):
		_, err = s.repeat(kind, attempt)
	}
	return err
}

func (s *stackSearch) noteHidden(kind trouble) {
	if kind != hintedCrash {
		s.journal.note("The %s of %s did not show under a debugger, so it has no stack from there.", kind, s.bug.Name)
	}
}

// repeat makes enough attempts for the trouble to show, at the rate that the deciding attempts had.
func (s *stackSearch) repeat(kind trouble, attempt func() (*sighting, error)) (seen *sighting, err error) {
	tries := steadyStackTries
	if rate := float64(s.met.times[kind]) / float64(s.bug.Repeat); rate < 1 {
		tries = min(maxTries, int(math.Ceil(math.Log(acceptedRisk)/math.Log(1-rate))))
	} else if kind == hintedCrash {
		tries = 1
	}
	for range tries {
		seen, err = attempt()
		if seen.happened || err != nil {
			break
		}
	}
	return seen, err
}

func (s *stackSearch) runsPython() bool {
	return strings.Contains(s.bug.Run, "python") || s.hasSources(".py")
}

func (s *stackSearch) hasSources(extensions ...string) bool {
	return slices.ContainsFunc(s.job.Repro.Files.Names(), func(name string) bool {
		return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
	})
}
