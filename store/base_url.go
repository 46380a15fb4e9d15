package store

import "context"

// SetBaseURL records the server's address, for commands that print links to it.
func (s *Store) SetBaseURL(ctx context.Context, address string) error {
	return s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`INSERT INTO settings (name, value) VALUES ('base-url', ?1)
			ON CONFLICT DO UPDATE SET value = ?1 WHERE value <> ?1`, address)
		return err
	})
}

// BaseURL is the address that the server had when it last started. It is empty if none was recorded.
func (s *Store) BaseURL(ctx context.Context) (string, error) {
	return one(ctx, s.reader, only[string], nil, `SELECT value FROM settings WHERE name = 'base-url'`)
}
