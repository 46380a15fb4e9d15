package store

import (
	"context"
	"time"
)

// maxSessions is how many browsers an account may be signed in on. One more signs the oldest out.
const maxSessions = 50

// A Browser is one session of an account.
type Browser struct {
	ID      string // for RevokeToken
	Label   string
	Created time.Time
	Current bool // it is the one that asked
}

// SignInWithToken returns a session for an API token's owner, which ends when that token is revoked.
func (s *Store) SignInWithToken(ctx context.Context, token string) (string, error) {
	session := newSecret()
	return session, s.write(ctx, func(tx *change) error {
		memberID, err := one(ctx, tx, only[string], ErrNotFound,
			`SELECT member_id FROM tokens WHERE hash = ? AND kind IN (?, ?)`, hashOf(token), APIToken, fixed)
		if err != nil {
			return err
		}
		if err := tx.insertToken(session, Session, memberID, ""); err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE tokens SET parent_id = (SELECT id FROM tokens WHERE hash = ?) WHERE hash = ?`,
			hashOf(token), hashOf(session))
		return err
	})
}

// MoveBrowser records that a browser now has the given session, and ends the one that it had before, if any.
func (s *Store) MoveBrowser(ctx context.Context, label, before, session string) error {
	return s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`
			UPDATE tokens SET label = ?1 WHERE hash = ?3;
			DELETE FROM tokens WHERE hash = ?2 AND kind = ?4;
			DELETE FROM tokens WHERE id IN (SELECT id FROM tokens
				WHERE kind = ?4 AND member_id = (SELECT member_id FROM tokens WHERE hash = ?3)
				ORDER BY rowid DESC LIMIT -1 OFFSET ?5)`,
			label, hashOf(before), hashOf(session), Session, maxSessions)
		return err
	})
}

// Browsers lists an account's sessions, with the given one first and then the newest.
func (s *Store) Browsers(ctx context.Context, memberID, session string) ([]Browser, error) {
	return all(ctx, s.reader, func(b *Browser) []any { return []any{&b.ID, &b.Label, asTime(&b.Created), &b.Current} },
		`SELECT id, label, created, hash = ? AS current FROM tokens
		WHERE kind = ? AND member_id = ? AND `+unexpired+` ORDER BY current DESC, rowid DESC`,
		hashOf(session), Session, memberID)
}

// SignOut ends a session.
func (s *Store) SignOut(ctx context.Context, session string) error {
	return s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`DELETE FROM tokens WHERE hash = ? AND kind = ?`, hashOf(session), Session)
		return err
	})
}

// SignOutOthers ends all of an account's sessions but the given one.
func (s *Store) SignOutOthers(ctx context.Context, memberID, session string) error {
	return s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`DELETE FROM tokens WHERE member_id = ? AND kind = ? AND hash <> ?`,
			memberID, Session, hashOf(session))
		return err
	})
}

// HasAPIToken reports whether an account has a token to sign in with. The operator's fixed one counts.
func (s *Store) HasAPIToken(ctx context.Context, memberID string) (bool, error) {
	return one(ctx, s.reader, only[bool], nil,
		`SELECT EXISTS (SELECT 1 FROM tokens WHERE member_id = ? AND kind IN (?, ?))`, memberID, APIToken, fixed)
}
