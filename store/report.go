package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"gpurepro/internal/fork"
	"gpurepro/repro"
)

// A Report is a stored copy of a repro with its parameter values. It owns the permalink.
type Report struct {
	ID      string
	Title   string
	Preset  string // empty for own code
	Hash    string
	Digest  string // names its files in the store
	Needs   []repro.Need
	Values  repro.Values
	Parent  string // the report that it was forked from, or whose outdated preset it replaces
	Created time.Time

	Features []repro.Feature // those that an agent must have to run it

	// SweepID is set on a point of a sweep. Point is then its value, and Parent is the swept report.
	SweepID string
	Point   string
	Toolkit string // if set, its runs use this version of CUDA

	// ShrunkFrom is set on a smaller report. ShrunkBy is then the run of the search, and Shrunk its result.
	ShrunkFrom, ShrunkBy string
	Shrunk               repro.ShrinkResult

	// Original is set on a fork, to the report that it is judged against. Change and Fork are then set too.
	Original    string
	Change      fork.Change
	Fork        *fork.Result
	ConfirmedBy string // who has confirmed that it is a fix
	Draft       string // the earlier version that it replaces in lists

	OwnerID  string // empty for a visitor's
	Approved bool
	Watched  bool
	Unlisted bool // its author keeps it out of lists and search

	AwaitsReview bool   // a member may still approve or reject it
	Rejection    string // says who rejected it, if anyone did
}

// Listed reports whether lists and search may show the report.
func (r Report) Listed() bool { return r.Approved && !r.Unlisted }

const (
	reportFields = `reports.id, reports.title, reports.preset, reports.hash, reports.digest,
		reports.shrunk_from, reports.shrunk_by, reports.shrunk,
		reports.original, reports.change, reports.fork_result, reports.confirmed_by, reports.draft,
		reports.needs, reports.features, reports.params, reports.parent, reports.created,
		coalesce(reports.owner_id, ''), reports.approved_hash = reports.hash, reports.watched, reports.unlisted,
		reports.sweep_id, reports.point, reports.toolkit, reports.rejection, ` + awaitsReview
	selectReports = `SELECT ` + reportFields + ` FROM reports `
)

func reportColumns(r *Report) []any {
	return []any{&r.ID, &r.Title, &r.Preset, &r.Hash, &r.Digest,
		&r.ShrunkFrom, &r.ShrunkBy, asJSON(&r.Shrunk),
		&r.Original, asJSON(&r.Change), asJSON(&r.Fork), &r.ConfirmedBy, &r.Draft,
		asJSON(&r.Needs), asJSON(&r.Features), asJSON(&r.Values), &r.Parent, asTime(&r.Created),
		&r.OwnerID, &r.Approved, &r.Watched, &r.Unlisted, &r.SweepID, &r.Point, &r.Toolkit,
		&r.Rejection, &r.AwaitsReview}
}

// A Submission is what a new report is made from.
type Submission struct {
	Repro   *repro.Repro
	Values  repro.Values // resolved
	Preset  string
	Parent  string
	OwnerID string // a member's own code needs no approval, nor does a preset
	// MaxUnapproved, if set, bounds the stored code that no member has approved.
	MaxUnapproved repro.Size

	// These are the report's fields of the same names.
	Original, Draft string
	Change          fork.Change
	Unlisted        bool

	point point
}

// A Receipt is what the author of a new report gets. The token is not kept, and cannot be shown again.
type Receipt struct {
	ReportID    string
	ManageToken string
	Repeated    bool // the report is that of an earlier upload, so there is no token
}

// CreateReport stores a report with its first runs.
func (s *Store) CreateReport(
	ctx context.Context, submission Submission, requests ...Request,
) (receipt Receipt, err error) {
	source := packSource(submission.Repro.Files)
	err = s.write(ctx, func(tx *change) error {
		receipt, err = tx.insertReport(submission, source)
		if err != nil {
			return err
		}
		runs, err := tx.enqueue(ctx, receipt.ReportID, requests)
		if err == nil {
			err = tx.judgeFork(ctx, receipt.ReportID)
		}
		awaitsApproval := slices.ContainsFunc(runs, func(run Run) bool { return run.State == repro.AwaitingApproval })
		if err != nil || !awaitsApproval || submission.MaxUnapproved == 0 {
			return err
		}
		return tx.boundUnapproved(ctx, runs[0].submitter, submission.MaxUnapproved)
	})
	return receipt, err
}

func (tx *change) insertReport(s Submission, files source) (Receipt, error) {
	if err := tx.needRoom(); err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{ReportID: newID(), ManageToken: newSecret()}
	_, err := tx.Exec(`INSERT OR IGNORE INTO sources (digest, files) VALUES (?, ?)`, files.digest, files.packed)
	if err != nil {
		return receipt, err
	}
	byMember, err := one(context.Background(), tx, only[bool], nil,
		`SELECT NOT contributor FROM members WHERE id = ?`, s.OwnerID)
	if err != nil {
		return receipt, err
	}
	approved := ""
	if s.Preset != "" || byMember {
		approved = s.Repro.Hash
	}
	defaults, _ := s.Repro.Resolve(nil)
	isPoint := s.point.sweepID != ""
	standard := s.Preset != "" && maps.Equal(defaults, s.Values) && !isPoint && !s.Unlisted
	title, features := s.Repro.Title, s.Repro.Features()
	if isPoint {
		title += " (" + s.point.label + ")"
	}
	if s.point.toolkit != "" {
		features = append(features, repro.FeatureToolkit)
	}
	_, err = tx.Exec(`
		INSERT INTO reports (id, title, preset, hash, digest, needs, features, params,
			standard, parent, owner_id, manage_hash, approved_hash, created, sweep_id, point, toolkit,
			original, change, draft, unlisted)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		receipt.ReportID, title, s.Preset, s.Repro.Hash, files.digest,
		asJSON(s.Repro.Needs), asJSON(features), asJSON(s.Values),
		standard, s.Parent, s.OwnerID, hashOf(receipt.ManageToken), approved, now(),
		s.point.sweepID, s.point.value, s.point.toolkit, s.Original, asJSON(s.Change), s.Draft, s.Unlisted)
	if s.Draft != "" {
		tx.touched = append(tx.touched, Change{ReportID: s.Draft})
	}
	if err != nil || approved == "" || isPoint {
		return receipt, err
	}
	return receipt, tx.index(receipt.ReportID, s.Repro)
}

// Report finds a report, listed or not.
func (s *Store) Report(ctx context.Context, id string) (Report, error) {
	return findReport(ctx, s.reader, id)
}

func findReport(ctx context.Context, q querier, id string) (Report, error) {
	report, err := one(ctx, q, reportColumns, noSuch("report", id), selectReports+`WHERE id = ?`, id)
	if errors.Is(err, ErrNotFound) {
		reason, missing := one(ctx, q, only[string], err, `SELECT reason FROM removed_reports WHERE id = ?`, id)
		if missing == nil {
			err = refuse(ErrRemoved, "%s", reason)
		}
	}
	return report, err
}

// ManagedReport gives the id of the report whose author was given the token, unless they have been removed.
func (s *Store) ManagedReport(ctx context.Context, token string) (string, error) {
	return one(ctx, s.reader, only[string], ErrNotFound, `SELECT id FROM reports WHERE manage_hash = ?
		AND NOT EXISTS (SELECT 1 FROM members WHERE id = owner_id AND removed)`, hashOf(token))
}

// VisitorsReport is ManagedReport for the reports that belong to no account.
func (s *Store) VisitorsReport(ctx context.Context, token string) (string, error) {
	return one(ctx, s.reader, only[string], ErrNotFound,
		`SELECT id FROM reports WHERE manage_hash = ? AND owner_id IS NULL`, hashOf(token))
}

// RemoveReport deletes a report with its files, runs and sweeps. Its link then gives the reason.
func (s *Store) RemoveReport(ctx context.Context, id, reason string) error {
	return s.write(ctx, func(tx *change) error {
		if report, err := findReport(ctx, tx, id); err == nil && report.SweepID != "" {
			return errIsPoint(report)
		}
		return tx.removeReport(ctx, id, reason)
	})
}

func (tx *change) removeReport(ctx context.Context, id, reason string) error {
	report, err := findReport(ctx, tx, id)
	if err != nil {
		return err
	}
	if err := tx.touchShrunk(ctx, id); err != nil {
		return err
	}
	if err := tx.releaseForks(ctx, report); err != nil {
		return err
	}
	if err := tx.removePoints(ctx, id, reason); err != nil {
		return err
	}
	runs, err := all(ctx, tx, only[string], `SELECT id FROM runs WHERE report_id = ?`, id)
	if err != nil {
		return err
	}
	tx.frees = true
	for _, runID := range append(runs, "") {
		tx.touched = append(tx.touched, Change{ReportID: id, RunID: runID})
	}
	_, err = tx.Exec(`
		DELETE FROM search WHERE rowid = (SELECT number FROM reports WHERE id = ?1);
		DELETE FROM reports WHERE id = ?1;
		DELETE FROM sources WHERE digest = ?2 AND NOT EXISTS (SELECT 1 FROM reports WHERE digest = ?2);
		INSERT INTO removed_reports (id, reason) VALUES (?1, ?3)`, id, report.Digest, reason)
	return err
}
