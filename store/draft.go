package store

import "context"

// A draft is a report on the way to a repro: it has no symptom yet, or a typo. Lists and search leave it out once
// a listed successor has taken its place, unless a run has judged its bug after all. Its link keeps working.
const (
	listedSuccessors = `FROM reports later
		WHERE later.draft = reports.id AND later.draft <> '' AND later.approved_hash = later.hash
			AND (reports.unlisted OR NOT later.unlisted)
			AND NOT EXISTS (SELECT 1 FROM runs judged WHERE judged.report_id = reports.id AND NOT judged.contributed
				AND judged.verdict IN ('reproduced', 'intermittent', 'not-reproduced'))`
	folded = `EXISTS (SELECT 1 ` + listedSuccessors + `)`
)

// Successor gives the id of the report that a draft is folded under. It is empty for any other report.
func (s *Store) Successor(ctx context.Context, reportID string) (string, error) {
	return one(ctx, s.reader, only[string], nil, `
		SELECT coalesce((SELECT later.id `+listedSuccessors+` ORDER BY later.number DESC LIMIT 1), '')
		FROM reports WHERE id = ?`, reportID)
}
