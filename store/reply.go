package store

import (
	"context"
	"time"
)

// replyLifetime is how long a request that is sent again gets its first reply.
const replyLifetime = 24 * time.Hour

// SaveReply keeps the reply to a request that must act only once. The store cannot read it.
func (s *Store) SaveReply(ctx context.Context, id, sealed []byte) error {
	return s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`
			DELETE FROM replies WHERE expires <= ?3;
			INSERT OR REPLACE INTO replies (id, sealed, expires) VALUES (?1, ?2, ?3 + ?4)`,
			id, sealed, now(), replyLifetime.Milliseconds())
		return err
	})
}

// SavedReply gives what SaveReply kept, or nil.
func (s *Store) SavedReply(ctx context.Context, id []byte) ([]byte, error) {
	return one(ctx, s.reader, only[[]byte], nil, `SELECT sealed FROM replies WHERE id = ? AND expires > ?`, id, now())
}
