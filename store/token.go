package store

import (
	"context"
	"time"
)

// TokenKind says what a secret is good for.
type TokenKind string

// The kinds of token.
const (
	APIToken   TokenKind = "api"
	Session    TokenKind = "session"    // a browser's cookie
	SignInLink TokenKind = "sign-in"    // works once
	Invitation TokenKind = "invitation" // works once, and belongs to no member yet

	fixed TokenKind = "fixed" // the API token that the operator gave at start-up
)

// Lifetime is 0 for a token that lasts until it is revoked.
func (k TokenKind) Lifetime() time.Duration {
	const day = 24 * time.Hour
	return map[TokenKind]time.Duration{Session: 90 * day, SignInLink: 7 * day, Invitation: 7 * day}[k]
}

// A Token describes a secret without giving it away.
type Token struct {
	ID      string
	Label   string
	Created time.Time
}

// maxAPITokens is how many an account may have.
const maxAPITokens = 200

const unexpired = `(expires IS NULL OR expires > unixepoch('subsec') * 1000)`

var errUsedLink = refuse(ErrNotFound, "this link has been used or has expired; ask an administrator for a new one")

// CreateToken returns a new secret, which is not kept and cannot be shown again.
func (s *Store) CreateToken(ctx context.Context, kind TokenKind, memberID, label string) (string, error) {
	secret := newSecret()
	return secret, s.write(ctx, func(tx *change) error {
		held, err := one(ctx, tx, only[int], nil,
			`SELECT count(*) FROM tokens WHERE kind = ? AND member_id = ?`, APIToken, memberID)
		if err != nil {
			return err
		}
		if kind == APIToken && held >= maxAPITokens {
			return refuse(ErrConflict, "you have %d API tokens, which is the limit; revoke one first", held)
		}
		return tx.insertToken(secret, kind, memberID, label)
	})
}

// FixToken gives a member the API token that the operator chose, in place of any earlier such
// token. The empty secret leaves them none.
func (s *Store) FixToken(ctx context.Context, memberID, secret string) error {
	return s.write(ctx, func(tx *change) error {
		unchanged, err := one(ctx, tx, only[bool], nil,
			`SELECT true FROM tokens WHERE kind = ? AND hash = ? AND member_id = ?`, fixed, hashOf(secret), memberID)
		if err != nil || unchanged { // its sessions outlive a restart
			return err
		}
		_, err = tx.Exec(`DELETE FROM tokens WHERE kind = ? OR hash = ?`, fixed, hashOf(secret))
		if err != nil || secret == "" {
			return err
		}
		return tx.insertToken(secret, fixed, memberID, "")
	})
}

func (tx *change) insertToken(secret string, kind TokenKind, memberID, label string) error {
	if _, err := tx.Exec(`DELETE FROM tokens WHERE NOT ` + unexpired); err != nil {
		return err
	}
	return tx.mustAffect(noSuch("member", memberID), `
		INSERT INTO tokens (id, hash, kind, member_id, label, created, expires)
		SELECT ?1, ?2, ?3, nullif(?4, ''), ?5, ?6, ?6 + nullif(?7, 0)
		WHERE ?4 = '' OR EXISTS (SELECT 1 FROM members WHERE id = ?4 AND NOT removed)`,
		newID(), hashOf(secret), kind, memberID, label, now(), kind.Lifetime().Milliseconds())
}

// MemberWithToken finds whose session or API token this is.
func (s *Store) MemberWithToken(ctx context.Context, secret string) (Member, error) {
	return one(ctx, s.reader, memberColumns, ErrNotFound, selectMembers+`JOIN tokens ON member_id = members.id
		WHERE hash = ? AND kind IN (?, ?, ?) AND `+unexpired, hashOf(secret), APIToken, Session, fixed)
}

// Tokens lists a member's tokens of one kind. Invitations are listed under the empty id.
func (s *Store) Tokens(ctx context.Context, kind TokenKind, memberID string) ([]Token, error) {
	return all(ctx, s.reader, func(t *Token) []any { return []any{&t.ID, &t.Label, asTime(&t.Created)} },
		`SELECT id, label, created FROM tokens
		WHERE kind = ? AND member_id IS nullif(?, '') AND `+unexpired+` ORDER BY created`, kind, memberID)
}

// RevokeToken ends one of the tokens that Tokens lists.
func (s *Store) RevokeToken(ctx context.Context, id, memberID string) error {
	return s.write(ctx, func(tx *change) error {
		return tx.mustAffect(noSuch("token", id),
			`DELETE FROM tokens WHERE id = ? AND member_id IS nullif(?, '')`, id, memberID)
	})
}

// MemberWithLink finds whom a sign-in link is for, without using it up.
func (s *Store) MemberWithLink(ctx context.Context, link string) (Member, error) {
	return one(ctx, s.reader, memberColumns, errUsedLink, selectMembers+`JOIN tokens ON member_id = members.id
		WHERE hash = ? AND kind = ? AND `+unexpired, hashOf(link), SignInLink)
}

// LinkKind says whether a link is an invitation or a sign-in, without using it up.
func (s *Store) LinkKind(ctx context.Context, link string) (TokenKind, error) {
	return one(ctx, s.reader, only[TokenKind], errUsedLink,
		`SELECT kind FROM tokens WHERE hash = ? AND kind IN (?, ?) AND `+unexpired,
		hashOf(link), SignInLink, Invitation)
}

// Redeem uses up a link, and its member's other links, and returns a session. An invitation makes a
// member with the given name.
func (s *Store) Redeem(ctx context.Context, link, name string) (string, error) {
	session := newSecret()
	return session, s.write(ctx, func(tx *change) error {
		memberID, err := one(ctx, tx, only[string], errUsedLink,
			`DELETE FROM tokens WHERE hash = ? AND kind IN (?, ?) AND `+unexpired+` RETURNING coalesce(member_id, '')`,
			hashOf(link), SignInLink, Invitation)
		if err == nil && memberID == "" {
			memberID = newID()
			err = tx.mustAffect(nameTaken(name),
				`INSERT OR IGNORE INTO members (id, name, admin, created) VALUES (?, ?, false, ?)`,
				memberID, name, now())
		}
		if err != nil {
			return err
		}
		// Links that a server printed at earlier starts may lie in a log.
		if _, err := tx.Exec(`DELETE FROM tokens WHERE kind = ? AND member_id = ?`, SignInLink, memberID); err != nil {
			return err
		}
		return tx.insertToken(session, Session, memberID, "")
	})
}
