package store

import "context"

// Watch turns on or off a report's runs on configurations that newly appear.
func (s *Store) Watch(ctx context.Context, reportID string, watched bool) error {
	return s.write(ctx, func(tx *change) error {
		if report, err := findReport(ctx, tx, reportID); err == nil && report.SweepID != "" {
			return errIsPoint(report)
		}
		tx.touched = append(tx.touched, Change{ReportID: reportID})
		return tx.mustAffect(refuse(ErrConflict, "approve the report before you watch it"),
			`UPDATE reports SET watched = ? WHERE id = ? AND approved_hash = hash`, watched, reportID)
	})
}

// Watched lists the watched reports.
func (s *Store) Watched(ctx context.Context) ([]Report, error) {
	return all(ctx, s.reader, reportColumns, selectReports+`WHERE watched`)
}

// watchTries bounds the runs that a watch spends on a configuration that gives no verdict, since
// the repro may be what brings its machine down.
const watchTries = 6

// WatchedWithout lists the watched reports that have no verdict on a configuration or a Taker's Setup, and no run on
// its way to one.
func (s *Store) WatchedWithout(ctx context.Context, configuration string) ([]Report, error) {
	return all(ctx, s.reader, reportColumns, selectReports+`WHERE watched AND (
		SELECT count(*) < ?2 AND NOT total(verdict <> '' OR ended IS NULL)
		FROM runs WHERE report_id = reports.id AND `+witnessed+`
			AND ?1 IN (configuration, want_configuration, seat_setup))`,
		configuration, watchTries)
}
