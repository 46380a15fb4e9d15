package store

import (
	"context"
	"errors"
	"time"

	"gpurepro/repro"
)

// A Member is an account: someone who was invited, the first administrator, or a contributor.
type Member struct {
	ID      string
	Name    string
	Admin   bool
	Created time.Time

	// Contributor is set for someone who only signed in through a provider. That can be anyone.
	Contributor bool
}

const selectMembers = `SELECT members.id, name, admin, contributor, members.created FROM members `

func memberColumns(m *Member) []any {
	return []any{&m.ID, &m.Name, &m.Admin, &m.Contributor, asTime(&m.Created)}
}

// FirstAdmin returns the administrator that every database has, creating them on the first call.
func (s *Store) FirstAdmin(ctx context.Context) (admin Member, err error) {
	err = s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`INSERT INTO members (id, name, admin, created)
			SELECT ?, 'admin', true, ? WHERE NOT EXISTS (SELECT 1 FROM members)`, newID(), now())
		if err == nil {
			admin, err = firstAdmin(ctx, tx)
		}
		return err
	})
	return admin, err
}

func firstAdmin(ctx context.Context, q querier) (Member, error) {
	return one(ctx, q, memberColumns, ErrNotFound, selectMembers+`ORDER BY rowid LIMIT 1`)
}

// Members lists the present members, oldest first, without the contributors.
func (s *Store) Members(ctx context.Context) ([]Member, error) {
	return all(ctx, s.reader, memberColumns, selectMembers+`WHERE NOT removed AND NOT contributor ORDER BY rowid`)
}

// Contributors lists the newest of those whose names contain the text.
func (s *Store) Contributors(ctx context.Context, text string, limit int) ([]Member, error) {
	return all(ctx, s.reader, memberColumns, selectMembers+`
		WHERE NOT removed AND contributor AND instr(lower(name), lower(?)) ORDER BY rowid DESC LIMIT ?`, text, limit)
}

// Promote makes a contributor a member. It uses up the invitation, if one is given.
func (s *Store) Promote(ctx context.Context, id, invitation string) error {
	return s.write(ctx, func(tx *change) error {
		if invitation != "" {
			err := tx.mustAffect(errUsedLink,
				`DELETE FROM tokens WHERE hash = ? AND kind = ? AND `+unexpired, hashOf(invitation), Invitation)
			if err != nil {
				return err
			}
		}
		return tx.mustAffect(noSuch("contributor", id),
			`UPDATE members SET contributor = false WHERE id = ? AND NOT removed`, id)
	})
}

// RenameMember changes the name that pages show from now on.
func (s *Store) RenameMember(ctx context.Context, id, name string) error {
	return s.write(ctx, func(tx *change) error {
		return tx.mustAffect(nameTaken(name), `UPDATE OR IGNORE members SET name = ? WHERE id = ?`, name, id)
	})
}

func nameTaken(name string) error {
	return refuse(ErrConflict, "someone else is called %q; choose another name", name)
}

// A Removal lists what ended with a membership, by id, so that the agents can be told.
type Removal struct{ Agents, Runs []string }

// RemoveMember ends a member's sign-ins and tokens, revokes their agents, and stops the runs that
// they asked for or approved. Their reports and ended runs stay.
func (s *Store) RemoveMember(ctx context.Context, id string) (removal Removal, err error) {
	err = s.write(ctx, func(tx *change) error {
		if first, err := firstAdmin(ctx, tx); err != nil || first.ID == id {
			return errors.Join(err, refuse(ErrConflict, "the first administrator cannot be removed"))
		}
		err := tx.mustAffect(noSuch("member", id), `UPDATE members SET removed = true WHERE id = ? AND NOT removed`, id)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(`DELETE FROM tokens WHERE member_id = ?`, id); err != nil {
			return err
		}
		removal.Runs, err = s.stopMembersRuns(ctx, tx, id)
		if err != nil {
			return err
		}
		removal.Agents, err = all(ctx, tx, only[string],
			`UPDATE agents SET revoked = true WHERE owner_id = ? AND NOT revoked RETURNING id`, id)
		return err
	})
	return removal, err
}

// stopMembersRuns cancels the open runs and sweeps that a member asked for, and those of code that they
// wrote or approved. It also ends the watches on such code.
func (s *Store) stopMembersRuns(ctx context.Context, tx *change, memberID string) (stopped []string, err error) {
	const theirCode = `(reports.preset = '' AND ?1 IN (reports.owner_id, reports.approver_id))`
	const reason = "The member who asked for it, or approved its code, was removed."
	unwatched, err := all(ctx, tx, only[string],
		`UPDATE reports SET watched = false WHERE watched AND `+theirCode+` RETURNING id`, memberID)
	if err != nil {
		return nil, err
	}
	for _, reportID := range unwatched {
		tx.touched = append(tx.touched, Change{ReportID: reportID})
	}
	sweeps, err := all(ctx, tx, only[string], `SELECT sweeps.id FROM sweeps JOIN reports ON reports.id = report_id
		WHERE ended IS NULL AND (member_id = ?1 OR `+theirCode+`)`, memberID)
	if err != nil {
		return nil, err
	}
	for _, sweepID := range sweeps {
		run, err := s.endSweep(ctx, tx, sweepID, repro.Cancelled, reason)
		if err != nil {
			return nil, err
		}
		if run != "" {
			stopped = append(stopped, run)
		}
	}
	open, err := all(ctx, tx, entryColumns,
		selectEntries+`WHERE ended IS NULL AND (submitter = ?1 OR `+theirCode+`)`, memberID)
	for _, entry := range open {
		finish := &repro.Finish{State: repro.Cancelled, Reason: reason}
		if err := s.freeze(ctx, tx, entry.Run, finish); err != nil {
			return nil, err
		}
		stopped = append(stopped, entry.Run.ID)
	}
	return stopped, err
}
