package store

import (
	"context"
	"slices"
	"time"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
)

const (
	// maxOpenSweeps is how many sweeps one member may have under way.
	maxOpenSweeps = 16
	// listedSweeps is how many of a report's latest sweeps are listed.
	listedSweeps = 20
)

// A Sweep runs a report over a package's versions or a parameter's values. Its Result is frozen when
// it ends; until then that is worked out from Runs, and has no reason.
type Sweep struct {
	sweep.Result
	ReportID string
	MemberID string // who asked for it
	Plan     sweep.Plan
	Runs     []sweep.Run // oldest first; not read once it has ended

	// AgentID and Configuration are the machine of all its runs. They are empty until one is chosen.
	AgentID       string
	Configuration string

	Created, Ended time.Time
}

// OpenRun finds the one run that is queued or under way, if there is one.
func (s Sweep) OpenRun() (sweep.Run, bool) {
	i := slices.IndexFunc(s.Runs, func(run sweep.Run) bool { return !run.State.Ended() })
	if i < 0 {
		return sweep.Run{}, false
	}
	return s.Runs[i], true
}

func sweepColumns(s *Sweep) []any {
	return []any{asJSON(&s.Result), &s.ID, &s.ReportID, &s.MemberID, asJSON(&s.Plan),
		&s.AgentID, &s.Configuration, asTime(&s.Created), asTime(&s.Ended)}
}

// CreateSweep starts a sweep of an approved report, and returns its id. A member who asks again for
// one that is under way gets that one.
func (s *Store) CreateSweep(ctx context.Context, reportID, memberID string, plan sweep.Plan) (id string, err error) {
	err = s.write(ctx, func(tx *change) error {
		report, err := findReport(ctx, tx, reportID)
		switch {
		case err != nil:
			return err
		case !report.Approved:
			return refuse(ErrConflict, "the code has not been approved; a member must read and approve it first")
		case report.SweepID != "":
			return errIsPoint(report)
		}
		id, err = one(ctx, tx, only[string], nil,
			`SELECT id FROM sweeps WHERE ended IS NULL AND member_id = ? AND report_id = ? AND first_plan = ?`,
			memberID, reportID, asJSON(plan))
		if err != nil || id != "" {
			return err
		}
		id = newID()
		tx.touched = append(tx.touched, Change{ReportID: reportID, SweepID: id})
		full := refuse(ErrQueueFull,
			"you have %d sweeps under way, which is the limit; let some finish, or cancel them", maxOpenSweeps)
		return tx.mustAffect(full, `INSERT INTO sweeps (id, report_id, member_id, first_plan, plan, created)
			SELECT ?2, ?3, ?1, ?4, ?4, ?5
			WHERE (SELECT count(*) FROM sweeps WHERE ended IS NULL AND member_id = ?1) < ?6`,
			memberID, id, reportID, asJSON(plan), now(), maxOpenSweeps)
	})
	return id, err
}

// Sweep finds a sweep.
func (s *Store) Sweep(ctx context.Context, id string) (Sweep, error) {
	return findSweep(ctx, s.reader, id)
}

func findSweep(ctx context.Context, q querier, id string) (Sweep, error) {
	found, err := findSweeps(ctx, q, `WHERE id = ?`, id)
	switch {
	case err != nil:
		return Sweep{}, err
	case len(found) == 0:
		return Sweep{}, noSuch("sweep", id)
	}
	return found[0], nil
}

// Sweeps lists a report's latest sweeps, newest first.
func (s *Store) Sweeps(ctx context.Context, reportID string) ([]Sweep, error) {
	return findSweeps(ctx, s.reader, `WHERE report_id = ? ORDER BY number DESC LIMIT ?`, reportID, listedSweeps)
}

// OpenSweeps lists those that have not ended, oldest first.
func (s *Store) OpenSweeps(ctx context.Context) ([]Sweep, error) {
	return findSweeps(ctx, s.reader, `WHERE ended IS NULL ORDER BY number`)
}

func findSweeps(ctx context.Context, q querier, where string, args ...any) ([]Sweep, error) {
	found, err := all(ctx, q, sweepColumns, `SELECT result, id, report_id, member_id, plan,
		agent_id, configuration, created, ended FROM sweeps `+where, args...)
	for i := 0; i < len(found) && err == nil; i++ {
		if !found[i].State.Ended() {
			err = found[i].readProgress(ctx, q)
		}
	}
	return found, err
}

func (s *Sweep) readProgress(ctx context.Context, q querier) (err error) {
	columns := func(r *sweep.Run) []any { return []any{asJSON(r), &r.ID, &r.Report, &r.Value, &r.State} }
	s.Runs, err = all(ctx, q, columns, `SELECT observed, runs.id, report_id, point, state
		FROM runs JOIN reports ON reports.id = report_id
		WHERE runs.sweep_id = ? AND runs.sweep_id <> '' ORDER BY runs.number`, s.ID)
	state := repro.Queued
	if slices.ContainsFunc(s.Runs, func(run sweep.Run) bool { return run.State != repro.Queued }) {
		state = repro.Running
	}
	result := s.Plan.Result(state, s.Runs)
	result.ID = s.ID
	s.Result = result
	return err
}

// PlaceSweep gives a sweep its machine, and the plan with the versions that this machine has.
func (s *Store) PlaceSweep(ctx context.Context, id, agentID, configuration string, plan sweep.Plan) error {
	return s.write(ctx, func(tx *change) error {
		err := tx.mustAffect(refuse(ErrConflict, "the sweep has ended, or has its machine"),
			`UPDATE sweeps SET agent_id = ?, configuration = ?, plan = ?
			WHERE id = ? AND ended IS NULL AND agent_id = ''`,
			agentID, configuration, asJSON(plan), id)
		if err != nil {
			return err
		}
		return tx.touchSweep(ctx, id)
	})
}

// EndSweep freezes a sweep's result. It cancels the run that was open, and returns its id if there was one.
func (s *Store) EndSweep(ctx context.Context, id string, state repro.State, reason string) (run string, err error) {
	err = s.write(ctx, func(tx *change) error {
		run, err = s.endSweep(ctx, tx, id, state, reason)
		return err
	})
	return run, err
}

func (s *Store) endSweep(ctx context.Context, tx *change, id string, state repro.State, reason string) (string, error) {
	found, err := findOpenSweep(ctx, tx, id)
	if err != nil {
		return "", err
	}
	open, isOpen := found.OpenRun()
	if isOpen {
		if err := s.cancelPoint(ctx, tx, open.ID, reason); err != nil {
			return "", err
		}
		if err := found.readProgress(ctx, tx); err != nil {
			return "", err
		}
	}
	result := found.Plan.Result(state, found.Runs)
	result.Reason = reason
	tx.touched = append(tx.touched, Change{ReportID: found.ReportID, SweepID: id})
	_, err = tx.Exec(`UPDATE sweeps SET result = ?, ended = ? WHERE id = ?`, asJSON(result), now(), id)
	return open.ID, err
}

func findOpenSweep(ctx context.Context, q querier, id string) (Sweep, error) {
	found, err := findSweep(ctx, q, id)
	if err == nil && found.State.Ended() {
		err = refuse(ErrConflict, "the sweep has already ended, as %s", found.State)
	}
	return found, err
}
