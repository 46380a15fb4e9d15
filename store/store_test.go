package store

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openNew(t *testing.T) *Store {
	s := must(Open(t.Context(), filepath.Join(t.TempDir(), "a folder's name?#%.db")))
	t.Cleanup(func() { s.Close() })
	return s
}

// startRun returns a running run, and the events that would finish it.
func startRun(t *testing.T, s *Store) (Run, []RawEvent) {
	ctx, code := t.Context(), reprotest.Load(t, "run = 'true'\nsymptom.output = 'boom'")
	admin := must(s.FirstAdmin(ctx))
	receipt := must(s.CreateReport(ctx, Submission{Repro: code, OwnerID: admin.ID}, Request{}))
	run := must(s.LeadingRun(ctx, receipt.ReportID))
	agent, _, err := s.CreateAgent(ctx, "box", admin.ID)
	must(0, errors.Join(err, s.StartRun(ctx, run.ID, Taker{AgentID: agent})))
	var events []RawEvent
	attempts := map[string][]reprotest.Attempt{code.Cases[0].Name: reprotest.Prints("boom")}
	script := reprotest.Script{Repro: code, Machine: repro.Machine{GPU: "Test GPU"}, Attempts: attempts}
	for _, e := range script.Events() {
		events = append(events, RawEvent{Event: e, JSON: must(json.Marshal(e))})
	}
	return run, events
}

func (s *Store) ask(t *testing.T, query string) string {
	return must(one(t.Context(), s.writer.statements, only[string], ErrNotFound, query))
}

func TestACommitIsOnDiskWhenItReturns(t *testing.T) {
	s := openNew(t)
	if mode, sync := s.ask(t, `PRAGMA journal_mode`), s.ask(t, `PRAGMA synchronous`); mode != "wal" || sync != "2" {
		t.Errorf("journal_mode is %s and synchronous is %s", mode, sync)
	}
}

func TestABatchIsStoredWholeOrNotAtAll(t *testing.T) {
	s := openNew(t)
	run, events := startRun(t, s)
	if err := s.AppendEvents(t.Context(), run.ID, slices.Concat(events[:2], events[1:])); err == nil {
		t.Error("an event was stored twice")
	}
	if stored := s.ask(t, `SELECT count(*) FROM events`); stored != "0" {
		t.Errorf("%s events of the refused batch are stored", stored)
	}
}

func TestARefusedChangeTakesNothingFromThoseThatShareItsCommit(t *testing.T) {
	s := openNew(t)
	errs := make([]error, 6)
	var writers sync.WaitGroup
	s.writer.committing.Lock()
	for i := range errs {
		writers.Go(func() {
			errs[i] = s.write(t.Context(), func(tx *change) error {
				must(tx.Exec(`INSERT INTO removed_reports (id, reason) VALUES (?, '')`, strconv.Itoa(i)))
				return []error{nil, ErrConflict}[i%2]
			})
		})
	}
	testbed.Eventually(t, "all had queued", func() bool {
		s.writer.queuing.Lock()
		defer s.writer.queuing.Unlock()
		return len(s.writer.queue) == len(errs)
	})
	s.writer.committing.Unlock()
	writers.Wait()

	kept := s.ask(t, `SELECT group_concat(id, '' ORDER BY id) FROM removed_reports`)
	want := []error{nil, ErrConflict, nil, ErrConflict, nil, ErrConflict}
	if kept != "024" || !slices.Equal(errs, want) {
		t.Errorf("kept %s, with the errors %v", kept, errs)
	}
}

func TestNothingChangesAnEndedRun(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	run, events := startRun(t, s)
	must(0, s.AppendEvents(ctx, run.ID, events))

	for _, err := range []error{
		s.AppendEvents(ctx, run.ID, events[1:2]),
		s.EndRun(ctx, run.ID, repro.Lost, "late"),
		s.StartRun(ctx, run.ID, Taker{AgentID: run.AgentID}),
	} {
		if !errors.Is(err, ErrConflict) {
			t.Errorf("got %v", err)
		}
	}
	wantEndedRunsFrozen(t, s)
	if got := must(s.Run(ctx, run.ID)); got.Verdict != repro.Reproduced {
		t.Errorf("got %+v", got)
	}
}

func TestRemovingAReportLeavesNothingOfItButSparesItsTwin(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	first, events := startRun(t, s)
	twin, _ := startRun(t, s)
	must(0, s.AppendEvents(ctx, first.ID, events))

	must(0, s.RemoveReport(ctx, first.ReportID, "gone"))
	s.repros.Purge()
	must(s.Repro(ctx, must(s.Report(ctx, twin.ReportID))))
	must(0, s.RemoveReport(ctx, twin.ReportID, "gone"))

	for _, table := range []string{"reports", "runs", "events", "sources", "search"} {
		if left := s.ask(t, `SELECT count(*) FROM `+table); left != "0" {
			t.Errorf("%s rows are left in %s", left, table)
		}
	}
}

func TestSecretsAreStoredHashedAndLinksExpire(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	admin := must(s.FirstAdmin(ctx))
	link := must(s.CreateToken(ctx, SignInLink, admin.ID, ""))
	startRun(t, s)
	plain := s.ask(t, `SELECT count(*)
		FROM (SELECT hash FROM tokens UNION SELECT token_hash FROM agents UNION SELECT manage_hash FROM reports)
		WHERE length(hash) <> 32`)
	if plain != "0" {
		t.Errorf("%s secrets are not hashes", plain)
	}
	if _, err := s.MemberWithToken(ctx, link); !errors.Is(err, ErrNotFound) {
		t.Errorf("a link served as an API token: %v", err)
	}
	must(s.writer.statements.Exec(`UPDATE tokens SET expires = ?`, now()-1))
	if _, err := s.Redeem(ctx, link, ""); !errors.Is(err, ErrNotFound) {
		t.Errorf("an expired link was taken: %v", err)
	}

	must(0, errors.Join(s.FixToken(ctx, admin.ID, "first"), s.FixToken(ctx, admin.ID, "second")))
	_, err := s.MemberWithToken(ctx, "first")
	if !errors.Is(err, ErrNotFound) || must(s.MemberWithToken(ctx, "second")).ID != admin.ID {
		t.Errorf("the replaced token gave %v", err)
	}
}

func TestTheQueueKeepsItsOrderWhenTheClockJumpsBack(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	run, _ := startRun(t, s)
	first := must(s.Enqueue(ctx, run.ReportID, Request{Submitter: "one"}))[0]
	must(s.writer.statements.Exec(`UPDATE runs SET created = created * 2`))
	must(s.Enqueue(ctx, run.ReportID, Request{Submitter: "two"}))
	if queue, _, err := s.OpenRuns(ctx, repro.Queued, -1); len(queue) != 2 || queue[0].Run.ID != first.ID {
		t.Errorf("the queue is %+v, with %v", queue, err)
	}
}

func TestTheFirstOpenRunsAreListedAndAllAreCounted(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	want := func(state repro.State, limit, total int, runs ...Run) {
		t.Helper()
		first, got, err := s.OpenRuns(ctx, state, limit)
		same := slices.EqualFunc(first, runs, func(e Entry, run Run) bool { return e.Run.ID == run.ID })
		if err != nil || got != total || !same {
			t.Errorf("got %d of %d runs that are %s, with %v", len(first), got, state, err)
		}
	}
	running, _ := startRun(t, s)
	startRun(t, s)
	want(repro.Running, 1, 2, running)
	want(repro.Running, 0, 2)
	want(repro.Queued, 2, 0)

	runs := must(s.Enqueue(ctx, running.ReportID,
		Request{Submitter: "eager"}, Request{Submitter: "eager"}, Request{Submitter: "late"}))
	want(repro.Queued, 2, 3, runs[0], runs[2])
	must(0, s.EndRun(ctx, runs[2].ID, repro.Cancelled, ""))
	want(repro.Queued, 5, 2, runs[0], runs[1])
	must(0, s.RemoveReport(ctx, running.ReportID, "gone"))
	want(repro.Queued, -1, 0)
}

func TestAFiltersStoredWordNeverChanges(t *testing.T) {
	if got := (Filter{Verdict: repro.Reproduced, GPU: "H200"}).facet(); got != "fa9f4ffe3a9e9e345" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyItsOwnEventsGiveARunAVerdict(t *testing.T) {
	s, ctx := openNew(t), t.Context()
	run, _ := startRun(t, s)
	for _, state := range []repro.State{repro.Finished, repro.Queued} {
		if s.EndRun(ctx, run.ID, state, "") == nil {
			t.Errorf("the run was ended as %s", state)
		}
	}
}
