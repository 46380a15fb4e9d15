package store

import (
	"context"
	"slices"

	"gpurepro/repro"
)

// maxLockBytes bounds a report's locks together, so that an offer with them is never too large for an agent.
const maxLockBytes = 768 << 10

// Locks lists a report's: for each set of packages, the first from a member's agent. A sweep's point that installs
// what the swept report does has that report's, so that only the parameter differs. Likewise a fork that
// changes only the code has its original's.
func (s *Store) Locks(ctx context.Context, reportID string) ([]repro.Lock, error) {
	return all(ctx, s.reader, func(lock *repro.Lock) []any { return []any{asJSON(lock)} },
		`SELECT lock FROM locks WHERE report_id = coalesce((
			SELECT swept.id FROM reports point JOIN reports swept ON swept.id = point.parent
			WHERE point.id = ?1 AND point.sweep_id <> '' AND point.toolkit = '' AND point.hash = swept.hash
				AND EXISTS (SELECT 1 FROM locks WHERE report_id = swept.id)
		), (
			SELECT original FROM reports WHERE id = ?1 AND change ->> 'kind' IN ('nothing', 'code')
				AND EXISTS (SELECT 1 FROM locks WHERE report_id = original)
		), ?1) ORDER BY rowid`, reportID)
}

// keepLock makes a run's lock the report's if it is the first for its packages. It does not wait for the run to end,
// so that the next run to start has it.
func (tx *change) keepLock(run Run, e repro.Event) error {
	if !run.Witnessed() || e.End == nil || e.End.Lock == nil {
		return nil
	}
	asked := e.End.Lock.For
	asked.Conda, asked.Pip = slices.Sorted(slices.Values(asked.Conda)), slices.Sorted(slices.Values(asked.Pip))
	_, err := tx.Exec(`INSERT OR IGNORE INTO locks (report_id, packages, lock) SELECT ?1, ?2, ?3
		WHERE length(?3) + (SELECT total(length(lock)) FROM locks WHERE report_id = ?1) <= ?4`,
		run.ReportID, asJSON(asked), asJSON(e.End.Lock), maxLockBytes)
	return err
}
