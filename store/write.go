package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

// The writer has the one connection that writes, so changes queue here instead of meeting
// SQLITE_BUSY. Those that queue during one commit share the next, and with it the wait for the disk.
type writer struct {
	conn       *sql.Conn
	statements *statements
	observe    func(Change)
	problem    atomic.Pointer[error]
	reserve    reserve
	onReserve  bool // the reserve has been released; guarded by committing
	// queueVersion rises with each change that may touch the queue, before anyone hears of that change.
	queueVersion atomic.Int64

	committing sync.Mutex // held while the connection is used, and guards each change's outcome
	queuing    sync.Mutex
	queue      []*change
}

func newWriter(conn *sql.Conn, reserve reserve) *writer {
	return &writer{conn: conn, statements: &statements{on: conn}, observe: func(Change) {}, reserve: reserve}
}

// A change is the work of one method, which is kept whole or not at all. On a full disk the work is done twice.
type change struct {
	*statements
	writer  *writer
	work    func(*change) error
	touched []Change
	grows   bool // it has called needRoom
	frees   bool // it has removed a report
	done    bool
	err     error
}

// QueryContext finishes a change even if its client has gone, since an interruption would undo the
// changes that share its commit.
func (tx *change) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return tx.statements.QueryContext(context.WithoutCancel(ctx), query, args...)
}

var errAbandoned = errors.New("the commit was abandoned")

func (s *Store) write(ctx context.Context, work func(tx *change) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := s.writer
	tx := &change{statements: w.statements, writer: w, work: work, err: errAbandoned}
	w.queuing.Lock()
	w.queue = append(w.queue, tx)
	w.queuing.Unlock()

	w.committing.Lock()
	defer w.committing.Unlock()
	if !tx.done {
		w.commitQueue()
	}
	return tx.err
}

func (w *writer) commitQueue() {
	w.queuing.Lock()
	group := w.queue
	w.queue = nil
	w.queuing.Unlock()
	for _, tx := range group {
		tx.done = true
	}
	if refused := w.commit(group); len(refused) > 0 {
		w.retryOnReserve(refused)
	} else if slices.ContainsFunc(group, func(tx *change) bool { return tx.frees }) {
		w.shrink()
	}
}

// commit sets each change's outcome, and returns those for which the disk may have had no room.
func (w *writer) commit(group []*change) (refused []*change) {
	refusals := make([]error, len(group))
	failure := w.transact(group, refusals)
	for i, tx := range group {
		tx.err = w.explain(cmp.Or(failure, refusals[i]))
		if isFull(failure) || isFull(refusals[i]) && refusals[i] != errNoRoom {
			refused = append(refused, tx)
		}
		if tx.err != nil {
			continue
		}
		for _, c := range tx.touched {
			if c.Events == nil {
				w.queueVersion.Add(1)
			}
			w.observe(c)
		}
	}
	return refused
}

func (w *writer) transact(group []*change, refusals []error) error {
	exec := func(statement string) error {
		_, err := w.statements.Exec(statement)
		return err
	}
	if err := exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	committed, grown := false, false
	defer func() {
		if !committed {
			_ = exec(`ROLLBACK`) // SQLite has done so already after some failures
		}
	}()
	for i, tx := range group {
		if err := exec(`SAVEPOINT change`); err != nil {
			return err
		}
		tx.touched = nil
		refusals[i] = tx.work(tx)
		grown = grown || tx.grows && refusals[i] == nil
		if refusals[i] != nil && exec(`ROLLBACK TO change`) != nil {
			return errors.Join(errAbandoned, refusals[i])
		}
		if err := exec(`RELEASE change`); err != nil {
			return err
		}
	}
	if grown {
		if err := w.checkLogFits(); err != nil {
			return err
		}
	}
	err := exec(`COMMIT`)
	committed = err == nil
	return err
}

func (w *writer) close() error {
	w.committing.Lock()
	defer w.committing.Unlock()
	w.statements.close()
	return w.conn.Close()
}
