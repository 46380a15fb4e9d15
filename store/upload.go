package store

import (
	"context"
	"encoding/json"

	"gpurepro/repro"
)

// Upload stores a member's report with a run that happened away from any agent. The caller has
// checked the events, which end in a Finish.
func (s *Store) Upload(ctx context.Context, submission Submission, events []repro.Event) (receipt Receipt, err error) {
	raw := make([]RawEvent, len(events))
	for i, e := range events {
		raw[i].Event = e
		raw[i].JSON, err = json.Marshal(e)
		if err != nil {
			return receipt, err
		}
	}
	packed, source := packEvents(raw), packSource(submission.Repro.Files)
	err = s.write(ctx, func(tx *change) error {
		receipt, err = tx.insertReport(submission, source)
		if err != nil {
			return err
		}
		run, err := one(ctx, tx, runColumns, noSuch("member", submission.OwnerID), `
			INSERT INTO runs (id, report_id, state, result, uploaded, preset_hash, submitter, lane, turn,
				reporter, created)
			SELECT ?, ?, ?, '{}', true, '', id, '', 0, name, ? FROM members WHERE id = ? RETURNING `+runFields,
			newID(), receipt.ReportID, repro.Running, now(), submission.OwnerID)
		if err != nil {
			return err
		}
		return s.appendEvents(ctx, tx, run, raw, packed)
	})
	return receipt, err
}
