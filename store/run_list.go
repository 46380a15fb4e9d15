package store

import (
	"context"
	"encoding/json"
	"math"

	"gpurepro/repro"
)

// listedResultBytes is how much JSON of whole results a list holds. One run's attempts can take a megabyte.
const listedResultBytes = 1 << 20

// AbridgedRuns is Runs in bounded memory: once the newer results have filled a list, the rest are Abridged.
func (s *Store) AbridgedRuns(ctx context.Context, reportID string) ([]Run, error) {
	room := listedResultBytes
	columns := func(r *Run) []any {
		into := runColumns(r)
		into[0] = abridgingColumn{run: r, room: &room}
		return into
	}
	return all(ctx, s.reader, columns,
		selectRuns+`WHERE `+ofReport+` ORDER BY number DESC LIMIT ?2`, reportID, listLimit)
}

// An abridgingColumn reads a result whole while there is room.
type abridgingColumn struct {
	run  *Run
	room *int
}

func (c abridgingColumn) Scan(column any) error {
	text, _ := column.(string)
	const smallResult = 4 << 10 // leaving anything out of this would save nothing
	if *c.room > 0 || len(text) <= smallResult {
		*c.room -= len(text)
		return json.Unmarshal([]byte(text), &c.run.Result)
	}
	type skipped []struct{}
	var abridged struct {
		repro.Result
		Cases []struct {
			repro.CaseResult
			Attempts skipped `json:"attempts"`
		} `json:"cases"`
		Stacks    skipped `json:"stacks"`
		Diagnosis skipped `json:"diagnosis"`
		Gathered  skipped `json:"gathered"`
	}
	err := json.Unmarshal([]byte(text), &abridged)
	c.run.Result, c.run.Abridged = abridged.Result, true
	c.run.Cases = []repro.CaseResult{}
	for _, brief := range abridged.Cases {
		brief.CaseResult.Attempts = []repro.Attempt{}
		c.run.Cases = append(c.run.Cases, brief.CaseResult)
	}
	return err
}

// RunsBefore gives a page of a report's whole runs, newest first, and says whether older ones follow. The page
// begins after the given run, if there is one. It has at most limit runs, and fewer if they are large.
func (s *Store) RunsBefore(ctx context.Context, reportID, before string, limit int) (runs []Run, more bool, err error) {
	if _, err := s.Report(ctx, reportID); err != nil {
		return nil, false, err
	}
	below := int64(math.MaxInt64)
	if before != "" {
		below, err = one(ctx, s.reader, only[int64], noSuch("run", before),
			`SELECT number FROM runs WHERE report_id = ? AND id = ?`, reportID, before)
		if err != nil {
			return nil, false, err
		}
	}
	sizes, err := all(ctx, s.reader, only[int], `SELECT octet_length(result) FROM runs
		WHERE report_id = ? AND number < ? ORDER BY number DESC LIMIT ?`, reportID, below, limit+1)
	if err != nil {
		return nil, false, err
	}
	count := 0
	for room := listedResultBytes; room > 0 && count < min(limit, len(sizes)); count++ {
		room -= sizes[count]
	}
	runs, err = all(ctx, s.reader, runColumns,
		selectRuns+`WHERE report_id = ? AND number < ? ORDER BY number DESC LIMIT ?`, reportID, below, count)
	return runs, count < len(sizes), err
}
