package store

import (
	"context"
	"fmt"
	"time"

	"gpurepro/repro"
	"gpurepro/repro/wire"
)

// A Request asks for one run of a report.
type Request struct {
	Submitter     string // whose turn it uses
	Agent         string // if set, only this agent may take it
	Configuration string // if set, only this configuration may
	Owner         string // if set, only this account's machines may, and there it needs no approval
	Kind          repro.RunKind
	Diagnose      bool // asks for repro.DiagnosisRun, if Kind is not set
	// MaxWaiting, if set, refuses the request when its submitter already has that many runs waiting.
	MaxWaiting int
	Skipped    *[]SkippedAgent // a pointer, so that requests can be compared

	ShrinkTime time.Duration // for QueueShrink
	shrinkOf   string

	retryOf string
	sweepID string
	trial   string
	// agentHasCode says that Agent wrote the code or has run it, so that it needs no approval there.
	agentHasCode bool
}

// A SkippedAgent got no run of its own when a report was run everywhere.
type SkippedAgent struct {
	Name   string `json:"name"`
	Reason string `json:"reason"` // as in "accepts only presets"
}

// String gives a whole sentence.
func (a SkippedAgent) String() string { return "The machine “" + a.Name + "” " + a.Reason + "." }

// Enqueue adds runs to a report. They wait for approval if the report has none.
func (s *Store) Enqueue(ctx context.Context, reportID string, requests ...Request) (runs []Run, err error) {
	err = s.write(ctx, func(tx *change) error {
		runs, err = tx.enqueue(ctx, reportID, requests)
		if err != nil {
			return err
		}
		return tx.judgeFork(ctx, reportID)
	})
	return runs, err
}

// lastTurn is the back of the queue. A new run joins there, and when a run starts, the rest of its
// lane (see laneOf) goes there again, so a long backlog delays another lane by only one run.
const lastTurn = `(SELECT coalesce(max(turn), 0) + 1 FROM runs WHERE ended IS NULL AND state = 'queued')`

func (tx *change) enqueue(ctx context.Context, reportID string, requests []Request) ([]Run, error) {
	report, err := findReport(ctx, tx, reportID)
	if err != nil {
		return nil, err
	}
	var runs []Run
	for _, request := range requests {
		state := repro.AwaitingApproval
		if report.Approved || request.agentHasCode || request.Owner != "" {
			state = repro.Queued
		}
		if err := tx.needRoom(); err != nil {
			return nil, err
		}
		if err := tx.checkRoom(ctx, request); err != nil {
			return nil, err
		}
		request.Kind = request.Kind.OrDiagnosis(request.Diagnose)
		run, err := one(ctx, tx, runColumns, nil, `
			INSERT INTO runs (id, report_id, state, result, kind, retry_of, want_agent, want_configuration,
				created, preset_hash, submitter, lane, sweep_id, shrink_of, shrink_time, trial,
				skipped, want_owner, contributed, turn)
			SELECT ?1, id, ?3, '{}', ?4, ?5, ?6, ?7, ?8, iif(standard, hash, ''), ?9, ?10, ?11, ?12, ?13, ?14,
				?16, ?15, EXISTS (SELECT 1 FROM members WHERE id = ?15 AND contributor), `+lastTurn+`
			FROM reports WHERE id = ?2
			RETURNING `+runFields,
			newID(), reportID, state, request.Kind, request.retryOf, request.Agent, request.Configuration,
			now(), request.Submitter, laneOf(report, request), request.sweepID, request.shrinkOf, request.ShrinkTime,
			request.trial, request.Owner, asJSON(request.Skipped))
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
		tx.touched = append(tx.touched, Change{ReportID: reportID, RunID: run.ID})
	}
	return runs, tx.touchOriginal(ctx, reportID)
}

// laneOf names a run's lane: the runs of one submitter that wait for the same machines. The queue
// starts one run of each lane in turn.
func laneOf(report Report, request Request) string {
	parts := []any{request.Submitter, report.Needs, request.Agent, request.Configuration}
	// Lanes are stored, so a run that requires no feature keeps the name that release 1 gave it.
	if required := wire.Required(request.Kind, report.Features); len(required) > 0 {
		parts = append(parts, required)
	}
	if request.Owner != "" {
		parts = append(parts, request.Owner)
	}
	return fmt.Sprint(parts)
}

func (tx *change) checkRoom(ctx context.Context, request Request) error {
	if request.MaxWaiting == 0 {
		return nil
	}
	waiting, err := one(ctx, tx, only[int], nil,
		`SELECT count(*) FROM runs WHERE ended IS NULL AND started IS NULL AND submitter = ?`, request.Submitter)
	if err == nil && waiting >= request.MaxWaiting {
		return refuse(ErrQueueFull,
			"you have %d runs waiting, which is the limit; let some finish, or cancel them", waiting)
	}
	return err
}

// A Taker is one of an agent's processes, with the machine that it offered for a run.
type Taker struct {
	AgentID  string
	Instance string
	Machine  repro.Machine
	// Setup is the Configuration of a Request for another seat like this one. It may be more exact than the machine's.
	Setup string
}

// StartRun hands a queued run to its taker.
func (s *Store) StartRun(ctx context.Context, runID string, taker Taker) error {
	return s.write(ctx, func(tx *change) error {
		run, err := one(ctx, tx, runColumns, refuse(ErrConflict, "the run is no longer waiting"), `
			UPDATE runs SET state = ?, result = ?, configuration = ?, started = ?, instance = ?, seat_setup = ?,
				agent_id = agents.id, agent_name = agents.name, reporter = members.name,
				contributed = contributor, preset_hash = iif(contributor, '', preset_hash)
			FROM agents JOIN members ON members.id = agents.owner_id
			WHERE runs.id = ? AND state = ? AND agents.id = ? AND NOT agents.revoked
				AND (NOT contributor OR submitter = members.id) RETURNING `+runFields,
			repro.Running, asJSON(repro.Result{Machine: &taker.Machine}), taker.Machine.Configuration(), now(),
			taker.Instance, taker.Setup, runID, repro.Queued, taker.AgentID)
		if err != nil {
			return err
		}
		tx.touched = append(tx.touched, Change{ReportID: run.ReportID, RunID: runID})
		if err := tx.touchOriginal(ctx, run.ReportID); err != nil {
			return err
		}
		if err := tx.startPoint(ctx, run, taker); err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE runs SET turn = `+lastTurn+`
			WHERE ended IS NULL AND started IS NULL AND submitter = ? AND lane = ?`, run.submitter, run.lane)
		return err
	})
}
