package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"gpurepro/internal/awake"
	"gpurepro/internal/usage"
	"gpurepro/repro"
	"gpurepro/runner/internal/reduce"
)

// maxParallelBuilds bounds a batch of candidates. In a larger one, more would be made pointless by the others.
const maxParallelBuilds = 8

var errShrinkTime = errors.New("the search's time is up")

// A shrink is the plan that searches for a smaller repro with the same bug.
type shrink struct {
	*run
	*sameBug
	began    awake.Time
	pacer    usage.ShrinkPacer
	progress repro.ShrinkProgress
	bests    []reduce.Candidate // each is smaller than the one before
}

// shrinkRepro always ends with progress that is Done. It fails only if the run was cancelled or its time is up.
func shrinkRepro(ctx context.Context, attempts *attempter) error {
	job := attempts.job
	limit := min(cmp.Or(job.ShrinkTime, repro.DefaultShrinkTime), usage.MaxShrinkTime(job.Limits))
	s := &shrink{run: attempts.run, began: awake.Now(), pacer: usage.ShrinkPacer{Time: limit}}
	s.sameBug = newSameBug(attempts, s.countCandidate)
	defer s.close()
	s.progress.StartLines = job.Repro.Files.Lines()
	s.progress.Lines = s.progress.StartLines

	searching, cancel := awake.WithTimeoutCause(ctx, limit, errShrinkTime)
	defer cancel()
	err := s.search(searching)
	if err != nil {
		err = cmp.Or(context.Cause(searching), err)
	}
	s.progress.Reason = s.whyItEnded(err, limit)
	if err == nil || err == errShrinkTime {
		s.progress.Reason += s.confirmWinner(ctx)
	}
	if len(s.bests) > 0 {
		s.progress.Reason += s.caveat()
	}
	s.progress.Done = true
	s.report()
	return context.Cause(ctx)
}

func (s *shrink) search(ctx context.Context) error {
	if s.inRepository != nil {
		return &repro.Problem{Message: "the repro runs among a repository's files; copy in those that it needs"}
	}
	if err := s.job.Repro.CheckShrinkable(s.verdictSoFar()); err != nil {
		return err
	}
	s.report()
	program, err := reduce.Parse(ctx, s.job.Repro.Sources(), allCommands(s.job.Repro))
	if err != nil {
		return err
	}
	if err := s.study(ctx, program); err != nil {
		return err
	}
	options := reduce.Options{Batch: 1, Values: s.job.Values, Lower: paramsToLower(s.job.Repro)}
	if s.bugs[0].Build != "" {
		options.Batch = min(runtime.GOMAXPROCS(0), maxParallelBuilds)
	}
	return program.Search(ctx, s, options)
}

// verdictSoFar judges the run as if it ended here.
func (r *run) verdictSoFar() repro.Result {
	record := r.journal.record
	record.Finish = &repro.Finish{State: repro.Finished}
	return record.Result()
}

func allCommands(of *repro.Repro) string {
	var commands []string
	for _, c := range of.Cases {
		commands = append(commands, c.Build, c.Run)
	}
	return strings.Join(commands, "\n")
}

// paramsToLower leaves out those that bound a symptom, since lowering one would change what counts as the bug.
func paramsToLower(of *repro.Repro) []repro.Param {
	var bounds []string
	for _, c := range of.Cases {
		for _, s := range c.Conditions() {
			for _, m := range s.Metrics {
				bounds = append(bounds, m.Above, m.Below)
			}
			if s.Memory != nil {
				bounds = append(bounds, s.Memory.Above)
			}
			if s.Differs != nil {
				bounds = append(bounds, s.Differs.Tolerance)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(of.Params), func(p repro.Param) bool {
		return p.Choices != nil || slices.Contains(bounds, "$"+p.Name)
	})
}

// Confirm makes a candidate the best so far, if it has the same bug.
func (s *shrink) Confirm(ctx context.Context, c reduce.Candidate) (bool, error) {
	if repro.NewCut(s.job.Repro, s.job.Values, c.Files, c.Values) == nil {
		return true, nil
	}
	same, err := s.confirm(ctx, c)
	if same && err == nil {
		s.bests = append(s.bests, c)
		s.setBest(c)
		s.report()
	}
	return same, err
}

func (s *shrink) setBest(c reduce.Candidate) {
	s.progress.Best, s.progress.Lines = repro.NewCut(s.job.Repro, s.job.Values, c.Files, c.Values), c.Files.Lines()
}

func (s *shrink) countCandidate() {
	s.progress.Tried++
	s.report()
}

func (s *shrink) report() {
	if progress, due := s.pacer.Next(s.progress, awake.Since(s.began)); due {
		s.journal.add(repro.Event{Shrink: &progress})
	}
}

// confirmWinner gives the best candidate a full run, and a few earlier ones if that fails. It returns what the
// reader should know of this, if anything.
func (s *shrink) confirmWinner(ctx context.Context) string {
	if len(s.bests) == 0 {
		return ""
	}
	last := len(s.bests) - 1
	for _, i := range slices.Compact([]int{last, max(0, last-1), last / 2, 0}) {
		same, err := s.passesFullRun(ctx, s.bests[i])
		switch {
		case err != nil:
			return " The full run of the smallest candidate was cut short."
		case same:
			s.setBest(s.bests[i])
			s.progress.Confirmed = true
			if i < last {
				return " The smallest candidate failed a full run, so this is an earlier one."
			}
			return ""
		}
	}
	return " No candidate showed the same bug in a full run."
}

func (s *shrink) whyItEnded(err error, limit time.Duration) string {
	switch {
	case err == nil:
		return "Nothing more can be deleted."
	case err == errShrinkTime:
		return fmt.Sprintf("The search reached its time limit of %s.", limit)
	case err == errRunTime:
		return fmt.Sprintf("The run reached its time limit of %s.", s.job.Limits.RunTime)
	case errors.Is(err, context.Canceled):
		return "The search was cancelled."
	}
	text := []rune(s.runner.publicText(err))
	text[0] = unicode.ToUpper(text[0])
	return string(text) + "."
}
