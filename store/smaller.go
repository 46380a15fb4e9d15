package store

import (
	"context"
	"errors"

	"gpurepro/internal/fork"
	"gpurepro/repro"
)

// A smaller report holds the best candidate of a search. It is made in the transaction that ends the search's run,
// however that ends, and so exactly once. It is no fork, and has no Parent.

// SmallerReports lists the latest reports that were shrunk from one, each with its leading run.
func (s *Store) SmallerReports(ctx context.Context, reportID string) ([]Entry, error) {
	return all(ctx, s.reader, entryColumns,
		selectLeading+`WHERE shrunk_from = ? AND shrunk_from <> '' ORDER BY reports.number DESC LIMIT ?`,
		reportID, listLimit)
}

// FixOfSmaller finds a listed fork that was proved to remove the bug of a report that was shrunk from this one, in
// however many steps, and not rejected. A confirmed one comes first. Its ID is empty if there is none.
func (s *Store) FixOfSmaller(ctx context.Context, reportID string) (Report, error) {
	return one(ctx, s.reader, reportColumns, nil, `
		WITH RECURSIVE smaller (id) AS (
			SELECT id FROM reports WHERE shrunk_from = ?1 AND shrunk_from <> '' AND rejection = '' UNION
			SELECT reports.id FROM smaller JOIN reports ON shrunk_from = smaller.id AND shrunk_from <> ''
				AND rejection = '')
		`+selectReports+`WHERE original IN smaller AND original <> '' AND fork_result ->> 'outcome' IN (?2, ?3)
			AND `+listedUnder+`
		ORDER BY confirmed_by = '', number DESC LIMIT 1`, reportID, fork.Fix, fork.Gone)
}

// wasShrunkOn reports whether an agent wrote a report's code.
func (tx *change) wasShrunkOn(ctx context.Context, reportID, agentID string) (bool, error) {
	return one(ctx, tx, only[bool], nil, `SELECT runs.agent_id = ? FROM reports JOIN runs ON runs.id = shrunk_by
		WHERE reports.id = ? AND runs.agent_id <> ''`, agentID, reportID)
}

// keepSmaller makes the smaller report of a run that is about to end, if it has one, and names it in the result.
func (tx *change) keepSmaller(ctx context.Context, run Run, record *repro.Record, result *repro.ShrinkResult) error {
	files, values, found := record.Smallest()
	if !found || run.Contributed {
		return nil
	}
	original, err := findReport(ctx, tx, run.ReportID)
	if err != nil {
		return err
	}
	smaller, err := repro.Load(files)
	if err != nil {
		return err
	}
	values, err = smaller.Resolve(values)
	if err != nil {
		return err
	}
	// An agent wrote the code. It gets its owner only afterwards, since a member's submission would be approved.
	submission := Submission{Repro: smaller, Values: values, Unlisted: original.Unlisted}
	receipt, err := tx.insertReport(submission, packSource(smaller.Files))
	if err != nil {
		return err
	}
	result.Report = receipt.ReportID
	_, err = tx.Exec(`UPDATE reports SET shrunk_from = ?, shrunk_by = ?, shrunk = ?,
		owner_id = (SELECT id FROM members WHERE id = ?) WHERE id = ?`,
		run.ReportID, run.ID, asJSON(result), run.submitter, receipt.ReportID)
	if err != nil {
		return err
	}
	return tx.queueSmaller(ctx, run, receipt.ReportID, record.Locks())
}

// queueSmaller gives a smaller report its first run. That needs no approval on the machine that wrote the code.
func (tx *change) queueSmaller(ctx context.Context, search Run, reportID string, locks []repro.Lock) error {
	request := Request{Submitter: search.submitter, Agent: search.AgentID, Configuration: search.SeatSetup}
	request.agentHasCode = search.AgentID != ""
	runs, err := tx.enqueue(ctx, reportID, []Request{request})
	if err != nil || search.Uploaded {
		return err
	}
	for _, lock := range locks {
		err = errors.Join(err, tx.keepLock(runs[0], repro.Event{End: &repro.End{Lock: &lock}}))
	}
	return err
}

// touchShrunk marks a report's smaller reports as changed, and all that it was shrunk from. Their pages tell of it.
func (tx *change) touchShrunk(ctx context.Context, reportID string) error {
	related, err := all(ctx, tx, only[string], `
		WITH RECURSIVE longer (id) AS (
			SELECT shrunk_from FROM reports WHERE id = ?1 UNION SELECT shrunk_from FROM longer JOIN reports USING (id))
		SELECT id FROM longer WHERE id <> '' UNION ALL
		SELECT id FROM reports WHERE shrunk_from = ?1 AND shrunk_from <> ''`, reportID)
	for _, id := range related {
		tx.touched = append(tx.touched, Change{ReportID: id})
	}
	return err
}

// indexEarlierRuns lets search find what a smaller report showed before it was approved.
func (tx *change) indexEarlierRuns(ctx context.Context, reportID string) error {
	runs, err := all(ctx, tx, runColumns, selectRuns+`WHERE report_id = ? AND verdict <> ''`, reportID)
	for _, run := range runs {
		err = errors.Join(err, tx.indexResult(ctx, run, run.Result))
	}
	return err
}
