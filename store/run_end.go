package store

import (
	"context"
	"fmt"

	"gpurepro/repro"
)

// EndRun ends a run that will not finish by itself, with no verdict, and keeps its evidence. A lost
// run is retried once, as a new run; a sweep sees to that itself, and a shrink keeps what it has found instead.
func (s *Store) EndRun(ctx context.Context, runID string, state repro.State, reason string) error {
	if !state.Ended() || state == repro.Finished {
		return fmt.Errorf("a run cannot be ended as %q", state)
	}
	return s.endRun(ctx, runID, repro.Finish{State: state, Reason: reason})
}

// RetryElsewhere ends a run as an error of its machine, and retries it as EndRun does a lost one. The retry's
// FailedOn names that machine.
func (s *Store) RetryElsewhere(ctx context.Context, runID, reason string) error {
	return s.endRun(ctx, runID, repro.Finish{State: repro.Errored, Reason: reason, MachineFault: true})
}

func (s *Store) endRun(ctx context.Context, runID string, finish repro.Finish) error {
	return s.write(ctx, func(tx *change) error {
		run, err := findRun(ctx, tx, runID)
		if err != nil {
			return err
		}
		if run.State.Ended() {
			return refuse(ErrConflict, "the run has already ended, as %s", run.State)
		}
		ending := finish
		if finish.State == repro.Lost || finish.MachineFault {
			retried, err := s.retry(ctx, tx, run)
			if err != nil {
				return err
			}
			if retried {
				ending.Reason += " It is tried once more, as a new run."
			}
		}
		return s.freeze(ctx, tx, run, &ending)
	})
}

func (s *Store) retry(ctx context.Context, tx *change, run Run) (retried bool, err error) {
	hasResult, err := s.foundSmaller(ctx, tx, run)
	if err != nil || hasResult || run.RetryOf != "" || run.SweepID != "" {
		return false, err
	}
	revoked, err := one(ctx, tx, only[bool], nil, `SELECT revoked FROM agents WHERE id = ?`, run.WantAgent)
	if err != nil || revoked {
		return false, err
	}
	_, err = tx.enqueue(ctx, run.ReportID, []Request{{
		Submitter: run.submitter, Agent: run.WantAgent, Configuration: run.WantConfiguration,
		Kind: run.Kind, retryOf: run.ID, ShrinkTime: run.ShrinkTime, shrinkOf: run.shrinkOf, trial: run.trial,
		Owner: run.WantOwner, agentHasCode: run.WantAgent != "" && run.WantAgent == run.AgentID,
	}})
	return err == nil, err
}

// StrandedRuns lists the waiting runs that asked for an agent that has been revoked. A sweep sees to its own.
func (s *Store) StrandedRuns(ctx context.Context) ([]string, error) {
	return all(ctx, s.reader, only[string], `SELECT id FROM runs
		WHERE ended IS NULL AND started IS NULL AND sweep_id = ''
			AND want_agent IN (SELECT id FROM agents WHERE revoked)`)
}
