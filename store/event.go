package store

import (
	"context"
	"slices"

	"gpurepro/repro"
)

// eventsPerRead is how many events one query fetches. A slow consumer would otherwise hold a
// connection open, and keep the write-ahead log from being emptied.
const eventsPerRead = 128

// A RawEvent is an event with the JSON that it came as.
type RawEvent struct {
	repro.Event
	JSON []byte
}

// AppendEvents commits a running run's next events, which the caller has checked against a
// repro.Record. A Finish among them ends the run in the same transaction.
func (s *Store) AppendEvents(ctx context.Context, runID string, events []RawEvent) error {
	packed := packEvents(events)
	return s.write(ctx, func(tx *change) error {
		run, err := findRun(ctx, tx, runID)
		if err != nil {
			return err
		}
		if run.State != repro.Running {
			return refuse(ErrConflict, "the run is %s", run.State)
		}
		return s.appendEvents(ctx, tx, run, events, packed)
	})
}

// packEvents compresses events. It is called before the transaction, which every other writer waits for.
func packEvents(events []RawEvent) [][]byte {
	packed := make([][]byte, len(events))
	for i, e := range events {
		packed[i] = pack(e.JSON)
	}
	return packed
}

func (s *Store) appendEvents(ctx context.Context, tx *change, run Run, events []RawEvent, packed [][]byte) error {
	if err := tx.needRoom(); err != nil {
		return err
	}
	for i, e := range events {
		_, err := tx.Exec(`
			INSERT INTO events (run, seq, kind, size, body) SELECT number, ?, ?, ?, ? FROM runs WHERE id = ?`,
			e.Seq, e.Kind(), len(e.JSON), packed[i], run.ID)
		if err != nil {
			return err
		}
		if err := tx.keepLock(run, e.Event); err != nil {
			return err
		}
		if e.Finish != nil {
			return s.freeze(ctx, tx, run, e.Finish)
		}
	}
	added := Change{ReportID: run.ReportID, RunID: run.ID}
	for _, e := range events {
		added.Events = append(added.Events, e.Event)
	}
	tx.touched = append(tx.touched, added)
	return nil
}

// freeze works out the run's result from what is stored, once and for all.
func (s *Store) freeze(ctx context.Context, tx *change, run Run, finish *repro.Finish) error {
	record, _, err := s.record(ctx, tx, run, []repro.EventKind{repro.OutlineEvent})
	if err != nil {
		return err
	}
	record.Finish = finish
	if err := tx.observePoint(ctx, run, record); err != nil {
		return err
	}
	result := record.Result()
	if result.Machine == nil {
		result.Machine = run.Machine
	}
	if err := tx.touchShrunk(ctx, run.ReportID); err != nil {
		return err
	}
	if err := tx.keepSmaller(ctx, run, record, result.Shrink); err != nil {
		return err
	}
	configuration := ""
	if result.Machine != nil {
		configuration = result.Machine.Configuration()
	}
	_, err = tx.Exec(`
		UPDATE runs SET state = ?, verdict = ?, result = ?, configuration = ?, setup = ?, ended = ? WHERE id = ?`,
		result.State, result.Verdict, asJSON(result), configuration, result.Setup(), now(), run.ID)
	if err != nil {
		return err
	}
	tx.touched = append(tx.touched, Change{ReportID: run.ReportID, RunID: run.ID})
	if err := tx.judgeAfter(ctx, run); err != nil {
		return err
	}
	return tx.indexResult(ctx, run, result)
}

// Record puts together a run's outline and the given kinds of evidence. It also returns the number
// of the last event that it covers.
func (s *Store) Record(ctx context.Context, run Run, kinds ...repro.EventKind) (*repro.Record, int64, error) {
	return s.record(ctx, s.reader, run, append(slices.Clip(kinds), repro.OutlineEvent))
}

func (s *Store) record(
	ctx context.Context, q querier, run Run, kinds []repro.EventKind,
) (*repro.Record, int64, error) {
	report, err := findReport(ctx, q, run.ReportID)
	if err != nil {
		return nil, 0, err
	}
	r, err := s.loadRepro(ctx, q, report)
	if err != nil {
		return nil, 0, err
	}
	record := &repro.Record{Repro: r, Values: report.Values}
	last, err := readEvents(ctx, q, run.ID, 0, kinds, record.Add)
	return record, last, err
}

// RecordSize is how much JSON Record would read.
func (s *Store) RecordSize(ctx context.Context, run Run, kinds ...repro.EventKind) (repro.Size, error) {
	return one(ctx, s.reader, only[repro.Size], nil, `SELECT coalesce(sum(size), 0) FROM events
		WHERE run = (SELECT number FROM runs WHERE id = ?) AND instr(?, kind)`,
		run.ID, asJSON(append(slices.Clip(kinds), repro.OutlineEvent)))
}

// Events visits a run's events after the given number, in order. With no kinds it visits them all.
func (s *Store) Events(
	ctx context.Context, runID string, after int64, visit func(repro.Event) error, kinds ...repro.EventKind,
) (last int64, err error) {
	return readEvents(ctx, s.reader, runID, after, kinds, visit)
}

func readEvents(
	ctx context.Context, q querier, runID string, after int64, kinds []repro.EventKind, visit func(repro.Event) error,
) (int64, error) {
	for {
		bodies, err := all(ctx, q, only[[]byte], `SELECT body FROM events
			WHERE run = (SELECT number FROM runs WHERE id = ?1) AND seq > ?2 AND (?3 OR instr(?4, kind))
			ORDER BY seq LIMIT ?5`,
			runID, after, len(kinds) == 0, asJSON(kinds), eventsPerRead)
		if err != nil {
			return after, err
		}
		for _, body := range bodies {
			var e repro.Event
			if err := unpack(body, &e); err != nil {
				return after, err
			}
			if err := visit(e); err != nil {
				return after, err
			}
			after = e.Seq
		}
		if len(bodies) < eventsPerRead {
			return after, nil
		}
	}
}
