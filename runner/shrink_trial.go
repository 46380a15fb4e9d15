package runner

import (
	"bufio"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"gpurepro/internal/compilers"
	"gpurepro/repro"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/reduce"
)

// trialSteps is how many steps of a trial are sure of a share of the log.
const trialSteps = 200

var (
	compilerWarning = regexp.MustCompile(`^\S+?(?::\d+)*(?:\(\d+\))? ?: ((?:warning|note: .#pragma message).*)`)
	unusedName      = regexp.MustCompile(`\[-Wunused|never referenced|never used`)
)

// trialSettings are the ways in which a trial differs from a plain run.
type trialSettings struct {
	flags   string        // for compilers
	warm    bool          // attempts start from the kernel caches of earlier ones
	timeout time.Duration // 0 leaves the repro's
}

// A trial is a private run of one candidate. Its events go no further than its record. Its owner must close it.
type trial struct {
	*attempter
	trialSettings
	candidate reduce.Candidate
	record    *repro.Record

	sharedHomes, ownHomes map[string]*cache.Entry // by case
}

func newTrial(of *run, c reduce.Candidate, settings trialSettings, homes map[string]*cache.Entry) *trial {
	smaller := *of.job.Repro
	smaller.Files, smaller.Hash, smaller.Stacks = c.Files, "", false
	if settings.timeout > 0 {
		smaller.Timeout = settings.timeout
	}
	job := of.job
	job.Repro, job.Values, job.NoArtifacts = &smaller, c.Values, true
	t := &trial{
		trialSettings: settings, candidate: c, record: &repro.Record{Repro: job.Repro, Values: job.Values},
		sharedHomes: homes, ownHomes: map[string]*cache.Entry{},
	}
	private := &run{
		runner: of.runner, job: job, journal: newJournal(job, t.record.Add, func() {}), root: of.runner.box.NewRoot(),
		changeStep: t.applySettings, placement: of.placement, choices: of.choices,
	}
	private.journal.add(repro.Event{Start: of.journal.record.Start})
	t.attempter = newAttempter(private, trialSteps)
	return t
}

func (t *trial) close() {
	t.attempter.close()
	for _, home := range t.ownHomes {
		home.Close()
	}
}

func (t *trial) applySettings(request *stepRequest) {
	c, _ := t.job.Repro.Case(request.Case)
	if t.flags != "" && request.script == "" && (request.Build || c.Build == "" && t.isCompiled()) {
		request.script = compilers.WithFlags(t.flags, request.Command)
		if strings.Contains(t.flags, "-g") {
			request.adjustEnv = (&stackSearch{run: t.run, withLines: true}).addLineFlags
		}
	}
	if !t.warm || request.Build || request.home != nil {
		return
	}
	request.warm, request.home = true, t.ownHomes[c.Name]
	if request.home != nil {
		return
	}
	request.home = t.sharedHomes[c.Name]
	if request.Counts() {
		request.collectFrom = homeDir
		request.collect = func(_ int, _ *repro.End, folder *bufio.Reader) error {
			t.ownHomes[c.Name], _ = t.runner.storeFolder("", folder) // Without it, attempts are merely slower.
			return nil
		}
	}
}

func (t *trial) isCompiled() bool { return (&stackSearch{run: t.run}).hasSources(compiledSources...) }

// shareHomes lets later candidates start from the kernel caches that this one left.
func (t *trial) shareHomes() {
	for name, home := range t.ownHomes {
		if home != nil {
			t.sharedHomes[name].Close()
			t.sharedHomes[name] = home
		}
	}
	clear(t.ownHomes)
}

// build makes the shared builds of some cases. Unlike attempts, it may go on beside that of another trial.
func (t *trial) build(ctx context.Context, cases ...repro.Case) (built bool, err error) {
	for _, c := range cases {
		if c.JudgesBuild() {
			continue
		}
		if made, err := t.builds.build(ctx, c, noSuspect, 0); err != nil || made.failed {
			return false, err
		}
	}
	return true, nil
}

// attemptNumber returns a case's attempt, from 0, and makes it if there has been none such.
func (t *trial) attemptNumber(ctx context.Context, c repro.Case, number int) (repro.Attempt, error) {
	for _, name := range append(c.References(), c.Name) {
		other, _ := t.job.Repro.Case(name)
		if t.made[purposeOf(other, noSuspect)] > number {
			continue
		}
		if err := t.attempt(ctx, other, noSuspect); err != nil {
			return repro.Attempt{}, err
		}
	}
	if t.journal.failure != nil {
		return repro.Attempt{}, t.journal.failure
	}
	return tallyOf(t.record.Result(), c.Name).Attempts[number], nil
}

func tallyOf(result repro.Result, name string) repro.Tally {
	return result.Cases[slices.IndexFunc(result.Cases, func(c repro.CaseResult) bool { return c.Name == name })].Tally
}

// warnings are those that compilers have printed so far, without their places, and apart from those of unused names.
func (t *trial) warnings() (found []string) {
	for _, step := range t.record.Steps {
		for line := range step.Lines() {
			if match := compilerWarning.FindSubmatch(line.Text); match != nil && !unusedName.Match(line.Text) {
				found = append(found, string(match[1]))
			}
		}
	}
	return found
}

// hung reports whether we had to end some step.
func (t *trial) hung() bool {
	return slices.ContainsFunc(t.record.Steps, func(s *repro.Step) bool {
		return !s.Build && s.End != nil && (s.End.Hung || s.End.Stopped != "")
	})
}

// takeStacks looks for the trouble that the original met, in the same way.
func (t *trial) takeStacks(ctx context.Context, c repro.Case, met *troubles) ([]repro.Stack, error) {
	search := stackSearch{
		run: t.run, attempts: t.attempter, bug: c, met: &troubles{times: met.times},
		built: t.builds.latestOf(c), withLines: true,
	}
	before := len(t.record.Steps)
	err := search.search(ctx)
	result := t.record.Result()
	return slices.DeleteFunc(result.StacksOf(c.Name), func(s repro.Stack) bool { return s.Step <= before }), err
}
