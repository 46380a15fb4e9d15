package store

import (
	"context"
	"errors"

	"gpurepro/repro"
)

const (
	// leastUnapproved is the size that a smaller unapproved report counts as, which bounds their number too.
	leastUnapproved = 256 << 10
	// unapprovedShares is how many submitters it takes to fill Submission.MaxUnapproved. Each may
	// have that fraction of it waiting, or one report of any size.
	unapprovedShares = 16
)

// Approve lets the code with the given hash run, lists its report, and queues the runs that waited.
// It refuses code that was rejected, withdrawn or left to expire.
func (s *Store) Approve(ctx context.Context, reportID, hash, memberID string) error {
	return s.write(ctx, func(tx *change) error {
		report, err := findReport(ctx, tx, reportID)
		switch {
		case err != nil:
			return err
		case report.Hash != hash:
			return refuse(ErrConflict,
				"the approval is for other code than this report has; reload it and review it again")
		case report.Approved:
			return nil
		case !report.AwaitsReview:
			return tx.refuseLateDecision(ctx, report)
		}
		r, err := s.loadRepro(ctx, tx, report)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE reports SET approved_hash = hash, approver_id = ? WHERE id = ?`, memberID, reportID)
		if err != nil {
			return err
		}
		released, err := all(ctx, tx, only[string],
			`UPDATE runs SET state = ?, turn = `+lastTurn+` WHERE report_id = ? AND state = ? RETURNING id`,
			repro.Queued, reportID, repro.AwaitingApproval)
		for _, runID := range append(released, "") {
			tx.touched = append(tx.touched, Change{ReportID: reportID, RunID: runID})
		}
		tx.touchRelatives(report)
		return errors.Join(err, tx.index(reportID, r), tx.indexEarlierRuns(ctx, reportID),
			tx.judgeFork(ctx, reportID), tx.judgeForksOf(ctx, reportID))
	})
}

// boundUnapproved keeps the code that anyone may send within room, once a submitter has added to
// it. Reports that no longer wait for a review are removed to that end, oldest first.
func (tx *change) boundUnapproved(ctx context.Context, submitter string, room repro.Size) error {
	type unapproved struct {
		id     string
		waiter string // the submitter of its waiting run, if it has one
		size   repro.Size
	}
	reports, err := all(ctx, tx, func(u *unapproved) []any { return []any{&u.id, &u.waiter, &u.size} }, `
		SELECT id, coalesce((SELECT submitter FROM runs WHERE report_id = reports.id AND ended IS NULL), ''),
			max(length(files), ?)
		FROM reports JOIN sources USING (digest) WHERE approved_hash <> hash AND shrunk_from = '' ORDER BY number`,
		leastUnapproved)
	if err != nil {
		return err
	}
	var total, own repro.Size
	for _, report := range reports {
		total += report.size
		if report.waiter == submitter {
			own += report.size
		}
	}
	if newest := reports[len(reports)-1]; own > newest.size && own > room/unapprovedShares {
		return refuse(ErrQueueFull,
			"you have as much code waiting for approval as one visitor may; wait for a review, or cancel some")
	}
	for _, report := range reports {
		if total > room && report.waiter == "" {
			const reason = "this report was never approved, and was removed to make room"
			if err := tx.removeReport(ctx, report.id, reason); err != nil {
				return err
			}
			total -= report.size
		}
	}
	if total > room {
		return refuse(ErrQueueFull,
			"the code that waits for approval has reached this server's limit of %s; try again later", room)
	}
	return nil
}
