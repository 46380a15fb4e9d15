package store

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
)

// openRelease1 upgrades a copy of release 1's database, after running the given SQL on it.
func openRelease1(t *testing.T, prepare string) *Store {
	packed := must(os.Open("../testdata/releases/1/" + FileName + ".gz"))
	defer packed.Close()
	path := filepath.Join(t.TempDir(), FileName)
	must(0, os.WriteFile(path, must(io.ReadAll(must(gzip.NewReader(packed)))), 0o600))
	old := connect(path, "", 1)
	must(old.Exec(prepare))
	must(0, old.Close())

	s := must(Open(t.Context(), path))
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *Store) list(t *testing.T, query string) []string {
	return must(all(t.Context(), s.writer.statements, only[string], query))
}

// wantEndedRunsFrozen needs a database in which some ended run has events.
func wantEndedRunsFrozen(t *testing.T, s *Store) {
	t.Helper()
	statements := []string{
		`INSERT INTO events (run, seq, kind, size, body) SELECT number, 999, 'output', 0, x'' FROM runs`,
		`UPDATE events SET body = x''`,
		`DELETE FROM events WHERE seq = 2`,
		`DELETE FROM events`,
		`DELETE FROM runs`,
		`REPLACE INTO runs SELECT * FROM runs`,
		`UPDATE runs SET rowid = rowid + 100`,
	}
	// A migration that adds a column must add it to the trigger too.
	for _, column := range s.list(t, `SELECT name FROM pragma_table_info('runs')`) {
		statements = append(statements, `UPDATE runs SET `+column+` = `+column)
	}
	for _, statement := range statements {
		_, err := s.writer.statements.Exec(statement)
		if err == nil || !strings.Contains(err.Error(), "an ended run never changes") {
			t.Errorf("%s gave %v", statement, err)
		}
	}
}

func TestRelease1sRunsGetTheirKindAndStayFrozen(t *testing.T) {
	s := openRelease1(t, `
		CREATE TEMP TABLE diagnosis AS SELECT * FROM runs WHERE number = 1;
		UPDATE diagnosis SET number = 4, id = 'diagnosis', diagnose = true;
		INSERT INTO runs SELECT * FROM diagnosis`)

	for _, id := range s.list(t, `SELECT id FROM runs`) {
		run, want := must(s.Run(t.Context(), id)), repro.OrdinaryRun.OrDiagnosis(id == "diagnosis")
		if run.Kind != want || run.Diagnose != (id == "diagnosis") || !run.State.Ended() {
			t.Errorf("run %s is %s, of the kind %q, and Diagnose is %t", id, run.State, run.Kind, run.Diagnose)
		}
		if features := must(s.Report(t.Context(), run.ReportID)).Features; len(features) > 0 {
			t.Errorf("its report uses %v", features)
		}
	}
	if rows := s.ask(t, `SELECT count(*) FROM runs WHERE setup = configuration AND setup <> ''`); rows != "3" {
		t.Errorf("%s of the 3 runs with a machine kept their row in the matrix", rows)
	}
	wantEndedRunsFrozen(t, s)
	runs, events := s.ask(t, `SELECT count(*) FROM runs`), s.ask(t, `SELECT count(*) FROM events`)
	if runs != "4" || events != "176" {
		t.Errorf("%s runs and %s events are left", runs, events)
	}

	for _, id := range s.list(t, `SELECT id FROM reports`) {
		must(0, s.RemoveReport(t.Context(), id, "gone"))
	}
	if left := s.ask(t, `SELECT (SELECT count(*) FROM runs) + (SELECT count(*) FROM events)`); left != "0" {
		t.Errorf("%s runs and events outlived their reports", left)
	}
}

func TestALaterMigrationCanBackfillEndedRuns(t *testing.T) {
	s := openRelease1(t, `SELECT 1`)
	must(s.writer.statements.Exec(`ALTER TABLE runs ADD COLUMN later TEXT`))
	must(s.writer.statements.Exec(`UPDATE runs SET later = state`))
	if filled := s.ask(t, `SELECT count(later) FROM runs WHERE ended IS NOT NULL`); filled != "3" {
		t.Errorf("%s of 3 runs were filled", filled)
	}
}

func TestEveryInsertSurvivesANewColumn(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	tables := s.list(t, `SELECT name FROM pragma_table_list
		WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'goose%'`)
	for _, table := range tables {
		must(s.writer.statements.Exec(`ALTER TABLE ` + table + ` ADD COLUMN later TEXT`))
	}

	admin := must(s.FirstAdmin(ctx))
	must(s.LocalAgentToken(ctx, admin.ID))
	must(s.Redeem(ctx, must(s.CreateToken(ctx, Invitation, "", "")), "Guest"))
	must(s.SignIn(ctx, Identity{Issuer: "a provider", Subject: "1", Name: "Contributor"}))
	must(0, s.SaveReply(ctx, []byte("id"), []byte("sealed")))
	must(0, s.SetBaseURL(ctx, "https://repro.example.org"))
	run, raw := startRun(t, s)
	must(0, s.AppendEvents(ctx, run.ID, raw))
	var events []repro.Event
	for _, e := range raw {
		events = append(events, e.Event)
	}
	code := must(s.Repro(ctx, must(s.Report(ctx, run.ReportID))))
	uploaded := must(s.Upload(ctx, Submission{Repro: code, OwnerID: admin.ID}, events))
	if _, _, err := s.EnqueueWithToken(ctx, uploaded.ReportID, "", Request{}); err != nil {
		t.Fatal(err)
	}
	must(s.CreateSweep(ctx, uploaded.ReportID, admin.ID, sweep.Plan{}))
	must(0, s.write(ctx, func(tx *change) error {
		return tx.keepLock(Run{ReportID: uploaded.ReportID}, repro.Event{End: &repro.End{Lock: &repro.Lock{}}})
	}))
	must(0, s.RemoveReport(ctx, run.ReportID, "gone"))

	for _, table := range tables {
		// Only a migration fills unindexed_runs.
		if s.ask(t, `SELECT count(*) FROM `+table) == "0" && table != "unindexed_runs" {
			t.Errorf("this test inserts nothing into %s", table)
		}
	}
}

func TestARunKeepsItsKindWhenItIsRetried(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	first, _ := startRun(t, s)
	for request, want := range map[Request]repro.RunKind{
		{}:                                repro.OrdinaryRun,
		{Diagnose: true}:                  repro.DiagnosisRun,
		{Kind: repro.DiagnosisRun}:        repro.DiagnosisRun,
		{Kind: "made-up", Diagnose: true}: "made-up",
	} {
		lost := must(s.Enqueue(ctx, first.ReportID, request))[0]
		must(0, s.EndRun(ctx, lost.ID, repro.Lost, ""))
		for _, run := range must(s.Runs(ctx, first.ReportID))[:2] {
			if run.Kind != want || run.Diagnose != (want == repro.DiagnosisRun) {
				t.Errorf("%+v gave the kind %q, and Diagnose is %t", request, run.Kind, run.Diagnose)
			}
		}
	}
}

func TestRunsThatRequireAFeatureHaveALaneOfTheirOwn(t *testing.T) {
	s := openNew(t)
	running, _ := startRun(t, s)
	newer := Request{Kind: "made-up"}
	runs := must(s.Enqueue(t.Context(), running.ReportID, newer, newer, Request{}))

	queue, _, err := s.OpenRuns(t.Context(), repro.Queued, -1)
	must(0, err)
	if at := slices.IndexFunc(queue, func(e Entry) bool { return e.Run.ID == runs[2].ID }); at != 1 {
		t.Errorf("the ordinary run is number %d in the queue", at+1)
	}
}
