package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
)

const (
	pageBytes = 4096
	// recoveryBytes is what a disk that was full must have free to count as writable: room for a batch of events.
	recoveryBytes = 2 << 20
	// ampleBytes is more free space than any one commit needs.
	ampleBytes = 2 << 30
	// maxConvertedBytes is the largest database of release 1 that is rewritten at start-up, so that it can shrink.
	maxConvertedBytes = 256 << 20
	// shrinkStep is how many pages are given back at a time. Each is copied to the write-ahead log first.
	shrinkStep = 128
)

// errNoRoom refuses a change before the disk does.
var errNoRoom = errors.New("its disk is full")

// needRoom comes before anything that adds reports, runs or events, which may not use the reserve.
func (tx *change) needRoom() error {
	tx.grows = true
	w := tx.writer
	if w.onReserve || w.reserve.fill() != nil {
		return errNoRoom
	}
	if w.problem.Load() != nil && !w.reserve.leaves(recoveryBytes) {
		return errNoRoom
	}
	return nil
}

// checkLogFits refuses a commit that would fit in the write-ahead log, but not in the database as well. The log could
// then never be emptied, and nothing could be deleted.
func (w *writer) checkLogFits() error {
	free, _ := w.reserve.disk()
	if free > ampleBytes {
		return nil
	}
	pages, err := w.pragma(`page_count`)
	if err == nil && 2*(pages*pageBytes-fileSize(w.reserve.database)) > free {
		return errNoRoom
	}
	return err
}

// retryOnReserve gives the changes that add no evidence, such as deletions and sign-ins, a second try.
func (w *writer) retryOnReserve(refused []*change) {
	w.reserve.release()
	w.onReserve = true
	w.emptyLog()
	for _, tx := range refused {
		if !tx.grows {
			w.commit([]*change{tx})
			w.emptyLog()
		}
	}
	w.shrink()
	w.onReserve = false
	_ = w.reserve.fill() // needRoom refuses changes until this succeeds
}

// shrink gives the database's unused pages back to the file system.
func (w *writer) shrink() {
	unused, _ := w.pragma(`freelist_count`)
	for unused > 0 {
		before := unused
		_, _ = w.pragma(fmt.Sprintf(`incremental_vacuum(%d)`, shrinkStep)) // a failure shows as a lack of progress
		unused, _ = w.pragma(`freelist_count`)
		if unused >= before || !w.emptyLog() {
			return
		}
	}
}

// emptyLog moves the write-ahead log into the database. It gives up soon if a backup is reading.
func (w *writer) emptyLog() bool {
	_, _ = w.pragma(`busy_timeout = 500`)
	defer w.pragma(fmt.Sprint(`busy_timeout = `, busyMilliseconds))
	busy, err := w.pragma(`wal_checkpoint(TRUNCATE)`)
	return err == nil && busy == 0
}

// pragma runs one to its end, and returns its first column. Some act as they are parsed, so none is kept prepared.
func (w *writer) pragma(text string) (value int64, err error) {
	rows, err := w.conn.QueryContext(context.Background(), `PRAGMA `+text)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	names, _ := rows.Columns()
	into := []any{&value, new(any), new(any)}[:len(names)]
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return 0, err
		}
	}
	return value, rows.Err()
}

// allowShrinking makes a new or small database one that can give space back. Any other only reuses its space.
func allowShrinking(ctx context.Context, db *sql.DB, path string) {
	mode, err := one(ctx, db, only[int], nil, `PRAGMA auto_vacuum`)
	if err == nil && mode == 0 && fileSize(path) <= maxConvertedBytes {
		_, _ = db.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM`) // the next start tries again
		_, _ = db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
}

// fileSize is 0 for a missing file.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
