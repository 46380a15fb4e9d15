package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
)

// ReportVersion gives a word that changes whenever the state of a report changes, or that of its runs, sweeps,
// forks, smaller reports or their forks. Evidence and a sweep's points are no part of it. A restart keeps it.
func (s *Store) ReportVersion(ctx context.Context, reportID string) (string, error) {
	if _, err := s.Report(ctx, reportID); err != nil {
		return "", err
	}
	states, err := all(ctx, s.reader, only[string], `
		WITH RECURSIVE family (id) AS (
			SELECT ?1 UNION SELECT reports.id FROM family JOIN reports ON shrunk_from = family.id AND shrunk_from <> '')
		SELECT json_array(id, approved_hash, rejection, watched, fork_result, confirmed_by,
			(SELECT json_array(count(*), count(started), count(ended)) FROM runs WHERE report_id = reports.id),
			(SELECT json_array(count(*), count(ended)) FROM sweeps WHERE report_id = reports.id))
		FROM reports WHERE number IN (
			SELECT number FROM reports WHERE id IN family UNION ALL
			SELECT number FROM reports WHERE original IN family AND original <> '' UNION ALL
			SELECT number FROM reports WHERE draft = ?1 AND draft <> '')
		ORDER BY number`, reportID)
	sum := sha256.Sum256([]byte(strings.Join(states, "\n")))
	return fmt.Sprintf("%x", sum[:8]), err
}

// touchOriginal marks the report that another was forked or shrunk from as changed, since its page shows the state of
// the other's runs.
func (tx *change) touchOriginal(ctx context.Context, reportID string) error {
	original, err := one(ctx, tx, only[string], nil,
		`SELECT iif(original <> '', original, shrunk_from) FROM reports WHERE id = ?`, reportID)
	if original != "" {
		tx.touched = append(tx.touched, Change{ReportID: original})
	}
	return err
}
