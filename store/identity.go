package store

import (
	"context"
	"errors"
	"fmt"
)

// An Identity is someone's account with a sign-in provider.
type Identity struct {
	// Issuer and Subject alone say who it is, since a name or an e-mail address can change hands.
	Issuer, Subject string
	// Name is what the provider calls them. It must have passed wire.CheckName, with room for a number.
	Name string
}

// An identityHolder is the account that an identity is linked to. Its id is empty if there is none.
type identityHolder struct {
	id, name string
	removed  bool
}

func (tx *change) holderOf(ctx context.Context, who Identity) (identityHolder, error) {
	return one(ctx, tx, func(h *identityHolder) []any { return []any{&h.id, &h.name, &h.removed} }, nil,
		`SELECT id, members.name, removed FROM identities JOIN members ON id = member_id
		WHERE issuer = ? AND subject = ?`, who.Issuer, who.Subject)
}

// A removed account keeps its identities, so that signing in again does not undo the removal.
var errRemovedAccount = refuse(ErrRemoved, "an administrator removed this account; ask them for an invitation")

// SignIn returns a session for the identity's account. A new identity becomes a contributor.
func (s *Store) SignIn(ctx context.Context, who Identity) (string, error) {
	session := newSecret()
	return session, s.write(ctx, func(tx *change) error {
		holder, err := tx.holderOf(ctx, who)
		if err != nil {
			return err
		}
		if holder.removed {
			return errRemovedAccount
		}
		if holder.id == "" {
			holder.id = newID()
			if err := tx.insertContributor(holder.id, who.Name); err != nil {
				return err
			}
		}
		if err := tx.saveIdentity(holder.id, who); err != nil {
			return err
		}
		return tx.insertToken(session, Session, holder.id, "")
	})
}

// insertContributor numbers the name if someone else has it.
func (tx *change) insertContributor(id, name string) error {
	for number, candidate := 2, name; ; number++ {
		err := tx.mustAffect(ErrConflict, `INSERT OR IGNORE INTO members (id, name, admin, contributor, created)
			VALUES (?, ?, false, true, ?)`, id, candidate, now())
		if !errors.Is(err, ErrConflict) {
			return err
		}
		candidate = fmt.Sprint(name, " ", number)
	}
}

func (tx *change) saveIdentity(memberID string, who Identity) error {
	_, err := tx.Exec(`INSERT OR REPLACE INTO identities (issuer, subject, member_id, name) VALUES (?, ?, ?, ?)`,
		who.Issuer, who.Subject, memberID, who.Name)
	return err
}

// LinkIdentity lets the identity sign in to an account. Only a member may take one over from a removed account.
func (s *Store) LinkIdentity(ctx context.Context, to Member, who Identity) error {
	return s.write(ctx, func(tx *change) error {
		holder, err := tx.holderOf(ctx, who)
		switch {
		case err != nil:
			return err
		case holder.removed && to.Contributor:
			return errRemovedAccount
		case holder.id != "" && holder.id != to.ID && !holder.removed:
			return refuse(ErrConflict, "that sign-in belongs to the account “%s” here; "+
				"once an administrator has removed that account, it can be linked to yours", holder.name)
		}
		return tx.saveIdentity(to.ID, who)
	})
}

// UnlinkIdentities ends an account's sign-ins through one provider.
func (s *Store) UnlinkIdentities(ctx context.Context, memberID, issuer string) error {
	return s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`DELETE FROM identities WHERE member_id = ? AND issuer = ?`, memberID, issuer)
		return err
	})
}

// Identities lists those that sign in to an account.
func (s *Store) Identities(ctx context.Context, memberID string) ([]Identity, error) {
	return all(ctx, s.reader, func(i *Identity) []any { return []any{&i.Issuer, &i.Subject, &i.Name} },
		`SELECT issuer, subject, name FROM identities WHERE member_id = ? ORDER BY issuer, name`, memberID)
}
