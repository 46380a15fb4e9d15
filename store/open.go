package store

import (
	"context"
	"slices"
	"sync"

	"gpurepro/repro"
)

const openInOrder = `WHERE ended IS NULL AND state = ? ORDER BY turn, runs.number `

// OpenRuns counts the runs in a state that is not an end, and lists the first of them in the order
// in which they are served. A negative limit lists them all. A queued run's report is as it was
// when the run was first listed.
func (s *Store) OpenRuns(ctx context.Context, state repro.State, limit int) (first []Entry, total int, err error) {
	if state == repro.Queued {
		queue, err := s.queued.inOrder(ctx, s.reader, s.writer.queueVersion.Load())
		if limit < 0 || limit > len(queue) {
			limit = len(queue)
		}
		first = make([]Entry, limit)
		for i := range first {
			first[i] = *queue[i]
		}
		return first, len(queue), err
	}
	first, err = all(ctx, s.reader, entryColumns, selectEntries+openInOrder+`LIMIT ?`, state, limit)
	if err != nil || len(first) != limit {
		return first, len(first), err
	}
	total, err = one(ctx, s.reader, only[int], nil,
		`SELECT count(*) FROM runs WHERE ended IS NULL AND state = ?`, state)
	return first, total, err
}

// queuedEntries is a cache of the queue. Without it, a long queue would be put in order for each
// reader, and decoded again whenever one of its runs came or went.
type queuedEntries struct {
	mu      sync.Mutex
	byID    map[string]*Entry // nil until the queue has been read
	ordered []*Entry          // replaced, never changed
	version int64             // the writer's queueVersion, from before the queue was read
}

// inOrder gives the queue as of that version, or a later one.
func (q *queuedEntries) inOrder(ctx context.Context, from querier, version int64) ([]*Entry, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.byID != nil && q.version >= version {
		return q.ordered, nil
	}
	ids, err := all(ctx, from, only[string], `SELECT id FROM runs `+openInOrder, repro.Queued)
	if err != nil {
		return nil, err
	}
	entries, err := q.lookUp(ctx, from, ids)
	if err != nil {
		return nil, err
	}
	q.ordered, q.version = inRounds(entries), version
	return q.ordered, nil
}

// lookUp gives the entries of those runs that are still queued, and drops all others from the cache.
func (q *queuedEntries) lookUp(ctx context.Context, from querier, ids []string) ([]*Entry, error) {
	known, missing := make(map[string]*Entry, len(ids)), []string{}
	for _, id := range ids {
		known[id] = q.byID[id]
		if known[id] == nil {
			missing = append(missing, id)
		}
	}
	if len(missing) > 0 {
		found, err := all(ctx, from, entryColumns,
			selectEntries+`WHERE runs.id IN (SELECT value FROM json_each(?))`, asJSON(missing))
		if err != nil {
			return nil, err
		}
		for _, entry := range found {
			if entry.Run.State == repro.Queued {
				known[entry.Run.ID] = &entry
			}
		}
	}
	q.byID = known
	var entries []*Entry
	for _, id := range ids {
		if known[id] != nil {
			entries = append(entries, known[id])
		}
	}
	return entries, nil
}

// inRounds takes the first run of each lane, then the second of each, and so on. See laneOf.
func inRounds(queue []*Entry) []*Entry {
	var rounds [][]*Entry
	taken := map[string]int{}
	for _, entry := range queue {
		round := taken[entry.Run.lane]
		taken[entry.Run.lane]++
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], entry)
	}
	return slices.Concat(rounds...)
}
