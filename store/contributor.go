package store

import (
	"context"
	"time"

	"gpurepro/repro"
)

const (
	// maxContributorAgents is how many machines a contributor may have registered.
	maxContributorAgents = 10
	// maxListedContributions is how many contributed runs a report's list has, so that they crowd out no others.
	maxListedContributions = "50"

	// ofReport selects the runs in the list of the report ?1.
	ofReport = `report_id = ?1 AND (NOT contributed OR number IN
		(SELECT number FROM runs WHERE report_id = ?1 AND contributed ORDER BY number DESC
			LIMIT ` + maxListedContributions + `))`
)

// Witnessed reports whether the run is one that summaries may rest on: it was not uploaded, nor contributed.
func (r Run) Witnessed() bool { return !r.Uploaded && !r.Contributed }

// AskedBy reports whether the run was queued for the account.
func (r Run) AskedBy(accountID string) bool { return accountID != "" && r.submitter == accountID }

// OpenTo names the only account whose machine may take the run if that account is a contributor's, or else is empty.
// Such a machine takes the runs that its owner asked of it, and those of presets that its owner submitted.
func (e *Entry) OpenTo() string {
	if e.Run.WantOwner == "" && e.Report.Preset != "" && e.Report.Original == "" && e.Run.AskedBy(e.Report.OwnerID) {
		return e.Report.OwnerID
	}
	return e.Run.WantOwner
}

// ContributedSize is how much evidence a contributor's machines have stored within the given time.
func (s *Store) ContributedSize(ctx context.Context, contributorID string, within time.Duration) (repro.Size, error) {
	return one(ctx, s.reader, only[repro.Size], nil, `SELECT coalesce(sum(size), 0) FROM events
		WHERE run IN (SELECT number FROM runs WHERE contributed AND submitter = ? AND started > ?)`,
		contributorID, now()-within.Milliseconds())
}

// HasAgent reports whether an account has registered a machine.
func (s *Store) HasAgent(ctx context.Context, ownerID string) (bool, error) {
	return one(ctx, s.reader, only[bool], nil,
		`SELECT EXISTS (SELECT 1 FROM agents WHERE owner_id = ? AND NOT revoked)`, ownerID)
}

func (tx *change) checkRoomForAgent(ctx context.Context, ownerID string) error {
	held, err := one(ctx, tx, only[int], nil, `SELECT count(*) FROM agents JOIN members ON members.id = owner_id
		WHERE owner_id = ? AND contributor AND NOT revoked`, ownerID)
	if err == nil && held >= maxContributorAgents {
		return refuse(ErrConflict, "you have %d machines, which is a contributor's limit; revoke one first", held)
	}
	return err
}

// OwnReports lists an account's reports, listed or not, newest first and each with its leading run.
func (s *Store) OwnReports(ctx context.Context, ownerID string, offset, limit int) ([]Entry, error) {
	return all(ctx, s.reader, entryColumns, selectLeading+`WHERE reports.number IN
		(SELECT number FROM reports WHERE owner_id = ? AND sweep_id = '' ORDER BY number DESC LIMIT ? OFFSET ?)
		ORDER BY reports.number DESC`, ownerID, limit, offset)
}
