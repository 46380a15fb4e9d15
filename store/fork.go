package store

import (
	"context"
	"errors"

	"gpurepro/repro"
)

const (
	// plainRuns are those that a fork may be judged by. A shrink's time goes to other code. Anyone can contribute
	// a run, so one must not even hold a result up.
	plainRuns = `kind <> 'shrink' AND NOT contributed`
	showedBug = `verdict IN ('reproduced', 'intermittent') AND NOT contributed`
	// listedUnder is true of the forks that the page of the report ?1 may link to.
	listedUnder = `approved_hash = hash AND NOT ` + folded + `
		AND (NOT unlisted OR (SELECT unlisted FROM reports WHERE id = ?1))`
)

// Forks lists a report's latest listed forks, newest first, each with its leading run. Confirmed ones come first,
// so that no number of later forks can push a fix off the list. An unlisted report shows its unlisted forks too.
func (s *Store) Forks(ctx context.Context, reportID string) ([]Entry, error) {
	return all(ctx, s.reader, entryColumns, selectLeading+`
		WHERE original = ?1 AND original <> '' AND `+listedUnder+`
		ORDER BY confirmed_by = '', reports.number DESC LIMIT ?2`, reportID, listLimit)
}

// RunsShowingBug lists the latest run that showed a report's bug on each machine and configuration, newest first.
func (s *Store) RunsShowingBug(ctx context.Context, reportID string) ([]Run, error) {
	return runsShowingBug(ctx, s.reader, reportID)
}

func runsShowingBug(ctx context.Context, q querier, reportID string) ([]Run, error) {
	return all(ctx, q, runColumns, selectRuns+`WHERE number IN
		(SELECT max(number) FROM runs WHERE report_id = ? AND `+showedBug+` GROUP BY agent_id, configuration)
		ORDER BY number DESC LIMIT ?`, reportID, listLimit)
}

// PlaceUnapproved says where a report's runs are to go once it is approved. Either value may be empty.
func (s *Store) PlaceUnapproved(ctx context.Context, reportID, agentID, configuration string) error {
	return s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`UPDATE runs SET want_agent = ?, want_configuration = ? WHERE report_id = ? AND state = ?`,
			agentID, configuration, reportID, repro.AwaitingApproval)
		return err
	})
}

// ConfirmFix records who has read a fork's change, and found it a true fix. An empty name takes that back.
func (s *Store) ConfirmFix(ctx context.Context, forkID, by string) error {
	return s.write(ctx, func(tx *change) error {
		report, err := findReport(ctx, tx, forkID)
		if err != nil {
			return err
		}
		if by != "" && (report.Fork == nil || !report.Fork.Outcome.Removes()) {
			return refuse(ErrConflict, "only a fork that was proved to remove the bug can be confirmed")
		}
		tx.touchRelatives(report)
		_, err = tx.Exec(`UPDATE reports SET confirmed_by = ? WHERE id = ?`, by, forkID)
		return errors.Join(err, tx.touchShrunk(ctx, report.Original))
	})
}

// touchRelatives marks a report as changed, with those whose pages tell of it.
func (tx *change) touchRelatives(report Report) {
	for _, id := range []string{report.ID, report.Original, report.Draft, report.ShrunkFrom} {
		if id != "" {
			tx.touched = append(tx.touched, Change{ReportID: id})
		}
	}
}

// releaseForks makes ordinary reports of the forks of one that is removed, since nothing is left to compare them with.
func (tx *change) releaseForks(ctx context.Context, report Report) error {
	tx.touchRelatives(report)
	forks, err := all(ctx, tx, only[string], `
		UPDATE reports SET original = '', change = '{}', fork_result = 'null', confirmed_by = ''
		WHERE original = ? AND original <> '' RETURNING id`, report.ID)
	for _, id := range forks {
		tx.touched = append(tx.touched, Change{ReportID: id})
	}
	return errors.Join(err, tx.touchShrunk(ctx, report.Original))
}
