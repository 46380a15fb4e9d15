package store

import (
	"cmp"
	"context"
	"slices"

	"gpurepro/internal/fork"
	"gpurepro/repro"
)

// A fork's result is worked out again in each transaction that adds or ends one of its runs, and that transaction
// also queues the runs that the result calls for. So no restart can leave a test half done.

const (
	// plainRuns are those that a fork may be judged by. A shrink's time goes to other code. Anyone can contribute
	// a run, so one must not even hold a result up.
	plainRuns = `kind <> 'shrink' AND NOT contributed`
	showedBug = `verdict IN ('reproduced', 'intermittent') AND NOT contributed`
)

// whyDistrusted says which of the plain runs can neither prove nor disprove a fix.
func whyDistrusted(run Run) string {
	if run.Uploaded {
		return "Its result was uploaded as a file, which proves no fix. Run it again, and a machine here tests it."
	}
	return ""
}

// Forks lists a report's latest listed forks, newest first, each with its leading run. Confirmed ones come first,
// so that no number of later forks can push a fix off the list. An unlisted report shows its unlisted forks too.
func (s *Store) Forks(ctx context.Context, reportID string) ([]Entry, error) {
	return all(ctx, s.reader, entryColumns, selectLeading+`
		WHERE original = ?1 AND original <> '' AND approved_hash = hash AND NOT `+folded+`
			AND (NOT unlisted OR (SELECT unlisted FROM reports WHERE id = ?1))
		ORDER BY confirmed_by = '', reports.number DESC LIMIT ?2`, reportID, listLimit)
}

// RunsShowingBug lists the latest run that showed a report's bug on each machine and configuration, newest first.
func (s *Store) RunsShowingBug(ctx context.Context, reportID string) ([]Run, error) {
	return all(ctx, s.reader, runColumns, selectRuns+`WHERE number IN
		(SELECT max(number) FROM runs WHERE report_id = ? AND `+showedBug+` GROUP BY agent_id, configuration)
		ORDER BY number DESC LIMIT ?`, reportID, listLimit)
}

// PlaceUnapproved says where a report's runs are to go once it is approved. Either value may be empty.
func (s *Store) PlaceUnapproved(ctx context.Context, reportID, agentID, configuration string) error {
	return s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`UPDATE runs SET want_agent = ?, want_configuration = ? WHERE report_id = ? AND state = ?`,
			agentID, configuration, reportID, repro.AwaitingApproval)
		return err
	})
}

// ConfirmFix records who has read a fork's change, and found it a true fix. An empty name takes that back.
func (s *Store) ConfirmFix(ctx context.Context, forkID, by string) error {
	return s.write(ctx, func(tx *change) error {
		report, err := findReport(ctx, tx, forkID)
		if err != nil {
			return err
		}
		if by != "" && (report.Fork == nil || !report.Fork.Outcome.Removes()) {
			return refuse(ErrConflict, "only a fork that was proved to remove the bug can be confirmed")
		}
		tx.touchRelatives(report)
		_, err = tx.Exec(`UPDATE reports SET confirmed_by = ? WHERE id = ?`, by, forkID)
		return err
	})
}

// touchRelatives marks a report as changed, with those whose pages tell of it.
func (tx *change) touchRelatives(report Report) {
	for _, id := range []string{report.ID, report.Original, report.Draft} {
		if id != "" {
			tx.touched = append(tx.touched, Change{ReportID: id})
		}
	}
}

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
	var runs fork.Runs
	if report.Change.IsTestable() {
		runs, err = tx.forkRuns(ctx, report)
		if err != nil {
			return err
		}
	}
	result, steps := fork.Judge(report.Change, runs)
	for _, step := range steps {
		if err := tx.queueStep(ctx, report, step); err != nil {
			return err
		}
	}
	tx.touchRelatives(report)
	_, err = tx.Exec(`UPDATE reports SET fork_result = ?, confirmed_by = iif(?, confirmed_by, '') WHERE id = ?`,
		asJSON(result), result.Outcome.Removes(), report.ID)
	return err
}

func (tx *change) queueStep(ctx context.Context, report Report, step fork.Step) error {
	first, err := findRun(ctx, tx, step.Trial)
	if err != nil {
		return err
	}
	reportID := report.ID
	if step.Original {
		reportID = report.Original
	}
	_, err = tx.enqueue(ctx, reportID, []Request{{
		Submitter: first.submitter, trial: first.ID,
		Agent: first.AgentID, Configuration: cmp.Or(first.SeatSetup, first.Machine.Configuration()),
	}})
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
	runs.OriginalShowed, err = one(ctx, tx, only[bool], nil,
		`SELECT EXISTS (SELECT 1 FROM runs WHERE report_id = ? AND `+showedBug+`)`, report.Original)
	return runs, err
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

// releaseForks makes ordinary reports of the forks of one that is removed, since nothing is left to compare them with.
func (tx *change) releaseForks(ctx context.Context, report Report) error {
	tx.touchRelatives(report)
	forks, err := all(ctx, tx, only[string], `
		UPDATE reports SET original = '', change = '{}', fork_result = 'null', confirmed_by = ''
		WHERE original = ? AND original <> '' RETURNING id`, report.ID)
	for _, id := range forks {
		tx.touched = append(tx.touched, Change{ReportID: id})
	}
	return err
}
