package store

import (
	"cmp"
	"context"
)

// A visitor who runs another's report again gets a token that manages only the runs that they asked for.

// EnqueueWithToken is Enqueue for such a visitor. It adds the runs to those of the token, or if that is empty, to
// those of a new one, and returns it.
func (s *Store) EnqueueWithToken(
	ctx context.Context, reportID, token string, requests ...Request,
) ([]Run, string, error) {
	token = cmp.Or(token, newSecret())
	var runs []Run
	err := s.write(ctx, func(tx *change) (err error) {
		runs, err = tx.enqueue(ctx, reportID, requests)
		if err != nil {
			return err
		}
		for _, run := range runs {
			_, err := tx.Exec(`INSERT INTO run_tokens (run_id, hash) VALUES (?, ?)`, run.ID, hashOf(token))
			if err != nil {
				return err
			}
		}
		return tx.judgeFork(ctx, reportID)
	})
	return runs, token, err
}

// ManagedRuns gives the ids of a token's latest runs, or ErrNotFound if it has none.
func (s *Store) ManagedRuns(ctx context.Context, token string) ([]string, error) {
	runs, err := all(ctx, s.reader, only[string],
		`SELECT run_id FROM run_tokens WHERE hash = ? ORDER BY rowid DESC LIMIT ?`, hashOf(token), listLimit)
	if err == nil && len(runs) == 0 {
		return nil, ErrNotFound
	}
	return runs, err
}
