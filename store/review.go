package store

import (
	"cmp"
	"context"

	"gpurepro/repro"
)

// awaitsReview selects the reports that a member may still approve or reject. Submitted code waits as long as its
// run does. A smaller report that an agent wrote has no such run, since it runs at once on that agent.
const awaitsReview = `(reports.approved_hash <> reports.hash AND reports.rejection = ''
	AND EXISTS (SELECT 1 FROM runs own WHERE own.report_id = reports.id
		AND (own.state = 'awaiting-approval' OR reports.shrunk_from <> '' AND own.want_agent <> '')))`

// ReviewQueue lists some of the reports that await a review, oldest first.
func (s *Store) ReviewQueue(ctx context.Context, offset, limit int) ([]Report, error) {
	return all(ctx, s.reader, reportColumns,
		selectReports+`WHERE `+awaitsReview+` ORDER BY number LIMIT ? OFFSET ?`, limit, offset)
}

// ReviewsWaiting counts the reports that await a review.
func (s *Store) ReviewsWaiting(ctx context.Context) (int, error) {
	return one(ctx, s.reader, only[int], nil, `SELECT count(*) FROM reports WHERE `+awaitsReview)
}

// Reject ends a report's wait for a review, and cancels the runs that waited with it.
func (s *Store) Reject(ctx context.Context, reportID, reason string) error {
	return s.write(ctx, func(tx *change) error {
		report, err := findReport(ctx, tx, reportID)
		if err != nil {
			return err
		}
		if !report.AwaitsReview {
			return tx.refuseLateDecision(ctx, report)
		}
		if _, err := tx.Exec(`UPDATE reports SET rejection = ? WHERE id = ?`, reason, reportID); err != nil {
			return err
		}
		// A smaller report's run is queued with no approval. What an author runs on their own machine is theirs.
		waiting, err := all(ctx, tx, runColumns,
			selectRuns+`WHERE report_id = ? AND state IN (?, ?) AND want_owner = ''`,
			reportID, repro.AwaitingApproval, repro.Queued)
		if err != nil {
			return err
		}
		for _, run := range waiting {
			if err := s.freeze(ctx, tx, run, &repro.Finish{State: repro.Cancelled, Reason: reason}); err != nil {
				return err
			}
		}
		tx.touchRelatives(report)
		return tx.touchShrunk(ctx, reportID)
	})
}

// refuseLateDecision tells a reviewer why a report no longer awaits them.
func (tx *change) refuseLateDecision(ctx context.Context, report Report) error {
	if report.Approved {
		approver, err := one(ctx, tx, only[string], nil,
			`SELECT name FROM members JOIN reports ON approver_id = members.id WHERE reports.id = ?`, report.ID)
		if err == nil && approver == "" {
			return refuse(ErrConflict, "this code needs no review; to stop it, cancel its runs")
		}
		return cmp.Or(err, refuse(ErrConflict,
			"nothing was changed, because %s approved it in the meantime; to stop it, cancel its runs", approver))
	}
	// The run that waited is the only one that was not meant for its author's own machine.
	waited, err := one(ctx, tx, runColumns, nil,
		selectRuns+`WHERE report_id = ? AND want_owner = '' ORDER BY number DESC LIMIT 1`, report.ID)
	return cmp.Or(err, refuse(ErrConflict,
		"nothing was changed, because it no longer awaits a review. %s To run it all the same, fork it.",
		cmp.Or(report.Rejection, waited.Reason)))
}
