package store

import (
	"context"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
)

// Each point of a sweep is a report of its own, which no list shows. So its runs have the files, values and toolkit
// that really ran, and stay out of the swept report's matrix, badge and permalink.

// A point is what makes a submission part of a sweep.
type point struct{ sweepID, value, label, toolkit string }

func errIsPoint(report Report) error {
	return refuse(ErrConflict, "this is one point of a sweep; do that to the swept report, %s", report.Parent)
}

// QueuePoint adds a sweep's next run, for the sweep's machine. A sweep has one open run at a time, and
// so takes turns with other people's runs.
func (s *Store) QueuePoint(ctx context.Context, sweepID, value string, variant sweep.Variant) error {
	source := packSource(variant.Repro.Files)
	return s.write(ctx, func(tx *change) error {
		found, err := findOpenSweep(ctx, tx, sweepID)
		if err != nil {
			return err
		}
		if _, open := found.OpenRun(); open {
			return refuse(ErrConflict, "the sweep already has a run under way")
		}
		reportID, err := tx.pointsReport(ctx, found, value, variant, source)
		if err != nil {
			return err
		}
		_, err = tx.enqueue(ctx, reportID, []Request{{
			Submitter: found.MemberID, Agent: found.AgentID, Configuration: found.Configuration, sweepID: sweepID,
		}})
		tx.touched = append(tx.touched, Change{ReportID: found.ReportID, SweepID: sweepID})
		return err
	})
}

// pointsReport finds the report of a value's earlier runs, or else makes one.
func (tx *change) pointsReport(
	ctx context.Context, of Sweep, value string, variant sweep.Variant, files source,
) (string, error) {
	for _, run := range of.Runs {
		if run.Value == value {
			return run.Report, nil
		}
	}
	swept, err := findReport(ctx, tx, of.ReportID)
	if err != nil {
		return "", err
	}
	submission := Submission{
		Repro: variant.Repro, Values: variant.Values, Parent: swept.ID, OwnerID: of.MemberID, Unlisted: swept.Unlisted,
		point: point{sweepID: of.ID, value: value, label: variant.Label, toolkit: variant.Toolkit},
	}
	if files.digest == swept.Digest {
		submission.Preset = swept.Preset
	}
	receipt, err := tx.insertReport(submission, files)
	return receipt.ReportID, err
}

// startPoint gives a sweep that has no machine yet the one that took its run.
func (tx *change) startPoint(ctx context.Context, run Run, taker Taker) error {
	if run.SweepID == "" {
		return nil
	}
	_, err := tx.Exec(`UPDATE sweeps SET agent_id = ?, configuration = ? WHERE id = ? AND agent_id = ''`,
		taker.AgentID, taker.Machine.Configuration(), run.SweepID)
	if err != nil {
		return err
	}
	return tx.touchSweep(ctx, run.SweepID)
}

// observePoint stores what the sweep needs of a run that is about to end, so that its events need not be read again.
func (tx *change) observePoint(ctx context.Context, run Run, record *repro.Record) error {
	if run.SweepID == "" {
		return nil
	}
	report, err := findReport(ctx, tx, run.ReportID)
	if err != nil {
		return err
	}
	plan, err := one(ctx, tx, func(p *sweep.Plan) []any { return []any{asJSON(p)} }, noSuch("sweep", run.SweepID),
		`SELECT plan FROM sweeps WHERE id = ?`, run.SweepID)
	if err != nil {
		return err
	}
	tx.touched = append(tx.touched, Change{ReportID: report.Parent, SweepID: run.SweepID})
	observed := plan.Observe(run.ID, report.Point, record)
	_, err = tx.Exec(`UPDATE runs SET observed = ? WHERE id = ?`, asJSON(observed), run.ID)
	return err
}

func (s *Store) cancelPoint(ctx context.Context, tx *change, runID, reason string) error {
	run, err := findRun(ctx, tx, runID)
	if err != nil {
		return err
	}
	return s.freeze(ctx, tx, run, &repro.Finish{State: repro.Cancelled, Reason: "Its sweep ended. " + reason})
}

// removePoints deletes the points of a report's sweeps. The sweeps themselves go with the report.
func (tx *change) removePoints(ctx context.Context, reportID, reason string) error {
	sweeps, err := all(ctx, tx, only[string], `SELECT id FROM sweeps WHERE report_id = ?`, reportID)
	if err != nil {
		return err
	}
	for _, sweepID := range sweeps {
		tx.touched = append(tx.touched, Change{ReportID: reportID, SweepID: sweepID})
		points, err := all(ctx, tx, only[string],
			`SELECT id FROM reports WHERE sweep_id = ? AND sweep_id <> ''`, sweepID)
		for i := 0; i < len(points) && err == nil; i++ {
			err = tx.removeReport(ctx, points[i], reason)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *change) touchSweep(ctx context.Context, id string) error {
	reportID, err := one(ctx, tx, only[string], noSuch("sweep", id), `SELECT report_id FROM sweeps WHERE id = ?`, id)
	tx.touched = append(tx.touched, Change{ReportID: reportID, SweepID: id})
	return err
}
