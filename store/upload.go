package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"gpurepro/repro"
)

// Upload stores a member's report with a run that happened away from any agent. The caller has
// checked the events, which end in a Finish. A result that is here already gives its first report, unless
// that is another member's and unlisted.
func (s *Store) Upload(ctx context.Context, submission Submission, events []repro.Event) (receipt Receipt, err error) {
	raw := make([]RawEvent, len(events))
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", submission.Values)
	for i, e := range events {
		raw[i].Event = e
		raw[i].JSON, err = json.Marshal(e)
		if err != nil {
			return receipt, err
		}
		digest.Write(raw[i].JSON)
	}
	packed, source := packEvents(raw), packSource(submission.Repro.Files)
	err = s.write(ctx, func(tx *change) error {
		first, err := one(ctx, tx, only[string], nil, `SELECT id FROM reports
			WHERE digest = ? AND upload_digest = ? AND parent = ? AND (NOT unlisted OR owner_id = ?) ORDER BY number`,
			source.digest, digest.Sum(nil), submission.Parent, submission.OwnerID)
		if err != nil || first != "" {
			receipt = Receipt{ReportID: first, Repeated: true}
			return err
		}
		receipt, err = tx.insertReport(submission, source)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE reports SET upload_digest = ? WHERE id = ?`, digest.Sum(nil), receipt.ReportID)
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
