package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gpurepro/internal/fork"
	"gpurepro/repro"
)

// A fork's result is worked out again in each transaction that adds or ends one of its runs, and that transaction
// also queues the runs that the result calls for. So no restart can leave a test half done.

// judgeAfter judges the fork that a run was made for, if any: that of its trial, or else its own report.
func (tx *change) judgeAfter(ctx context.Context, run Run) error {
	if run.trial == "" {
		return tx.judgeFork(ctx, run.ReportID)
	}
	forkID, err := one(ctx, tx, only[string], nil, `SELECT report_id FROM runs WHERE id = ?`, run.trial)
	if err != nil || forkID == "" { // The fork may have been deleted meanwhile.
		return err
	}
	return tx.judgeFork(ctx, forkID)
}

// judgeFork stores a fork's result, and queues the runs that it calls for. It does nothing for another report.
func (tx *change) judgeFork(ctx context.Context, reportID string) error {
	report, err := findReport(ctx, tx, reportID)
	if err != nil || report.Original == "" {
		return err
	}
	result, steps, err := tx.forkResult(ctx, report)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := tx.queueStep(ctx, report, step); err != nil {
			return err
		}
	}
	if len(steps) > 0 { // One may have to wait for approval, and the result should say so.
		result, _, err = tx.forkResult(ctx, report)
		if err != nil {
			return err
		}
	}
	tx.touchRelatives(report)
	_, err = tx.Exec(`UPDATE reports SET fork_result = ?, confirmed_by = iif(?, confirmed_by, '') WHERE id = ?`,
		asJSON(result), result.Outcome.Removes(), report.ID)
	return errors.Join(err, tx.touchShrunk(ctx, report.Original))
}

// judgeForksOf is for an original that has been approved, which the tests of its forks may have waited for.
func (tx *change) judgeForksOf(ctx context.Context, reportID string) error {
	forks, err := all(ctx, tx, only[string], `SELECT id FROM reports WHERE original = ? AND original <> ''`, reportID)
	for _, id := range forks {
		err = errors.Join(err, tx.judgeFork(ctx, id))
	}
	return err
}

func (tx *change) forkResult(ctx context.Context, report Report) (_ fork.Result, _ []fork.Step, err error) {
	var runs fork.Runs
	if report.Change.IsTestable() {
		runs, err = tx.forkRuns(ctx, report)
	}
	result, steps := fork.Judge(report.Change, runs)
	return result, steps, err
}

func (tx *change) queueStep(ctx context.Context, report Report, step fork.Step) error {
	first, err := findRun(ctx, tx, step.Trial)
	if err != nil {
		return err
	}
	reportID, request := report.ID, Request{
		Submitter: first.submitter, trial: first.ID,
		Agent: first.AgentID, Configuration: cmp.Or(first.SeatSetup, first.Machine.Configuration()),
	}
	if step.Original {
		reportID = report.Original
		request.agentHasCode, err = tx.wasShrunkOn(ctx, reportID, first.AgentID)
		if err != nil {
			return err
		}
	}
	_, err = tx.enqueue(ctx, reportID, []Request{request})
	return err
}

// forkRuns reads a fork's runs, and those of its original that were made for it or on the same machines.
func (tx *change) forkRuns(ctx context.Context, report Report) (runs fork.Runs, err error) {
	own, err := all(ctx, tx, runColumns, selectRuns+`WHERE report_id = ? AND `+plainRuns+` ORDER BY number`, report.ID)
	if err != nil {
		return runs, err
	}
	original, err := all(ctx, tx, runColumns, selectRuns+`WHERE report_id = ?1 AND (
		trial IN (SELECT id FROM runs WHERE report_id = ?2) OR number IN (
			SELECT number FROM runs WHERE report_id = ?1 AND verdict <> '' AND `+plainRuns+`
				AND agent_id IN (SELECT agent_id FROM runs WHERE report_id = ?2) ORDER BY number DESC LIMIT ?3))
		ORDER BY number`, report.Original, report.ID, listLimit)
	if err != nil {
		return runs, err
	}
	runs.Fork, runs.Original = asEvidence(own), asEvidence(original)
	runs.OriginalRejected, err = one(ctx, tx, only[bool], nil,
		`SELECT rejection <> '' FROM reports WHERE id = ?`, report.Original)
	if err != nil {
		return runs, err
	}
	showing, err := runsShowingBug(ctx, tx, report.Original)
	runs.ShownIn = casesShowingBug(slices.Concat(showing, original))
	return runs, err
}

func casesShowingBug(runs []Run) (names []string) {
	for _, run := range runs {
		for _, c := range run.Cases {
			if run.Verdict.ShowedBug() && c.Role == repro.Bug && c.Shown > 0 && !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

func asEvidence(runs []Run) []fork.Run {
	var evidence []fork.Run
	for _, run := range runs {
		isRetry := func(other Run) bool { return other.RetryOf == run.ID }
		evidence = append(evidence, fork.Run{
			Result: run.Result, Trial: run.trial, Distrusted: whyDistrusted(run),
			Retried: slices.ContainsFunc(runs, isRetry),
			AgentID: run.AgentID, Agent: run.Agent, Started: run.Started, Ended: run.Ended,
		})
	}
	return evidence
}

// whyDistrusted says which of the plain runs can neither prove nor disprove a fix.
func whyDistrusted(run Run) string {
	if run.Uploaded {
		return "Its result was uploaded as a file, which proves no fix. Run it again, and a machine here tests it."
	}
	return ""
}
