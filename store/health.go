package store

import (
	"context"
	"errors"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// WriteProblem is why the disk refused a write, or nil if it takes them again. It finds that out
// by itself, since a server that is called unhealthy may be sent nothing more to write.
func (s *Store) WriteProblem(ctx context.Context) error {
	problem := s.writer.problem.Load()
	if problem == nil {
		return nil
	}
	touch := func(tx *change) error {
		if err := tx.needRoom(); err != nil {
			return err
		}
		_, err := tx.Exec(`PRAGMA user_version = 0`)
		return err
	}
	if s.write(ctx, touch) != nil {
		return *problem
	}
	s.writer.problem.CompareAndSwap(problem, nil)
	return nil
}

// explain remembers a failure of the disk, and words it for users.
func (w *writer) explain(err error) error {
	cause := errNoRoom
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		cause = failure
	}
	if code := resultCode(err); isFull(err) || code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_BUSY {
		err = refuse(ErrUnwritable,
			"the server cannot write to its database (%v); nothing was stored, so try again later", cause)
		w.problem.Store(&err)
	}
	return err
}

// isFull reports whether more room might help. SQLite calls some failures to grow a file I/O errors.
func isFull(err error) bool {
	code := resultCode(err)
	return errors.Is(err, errNoRoom) || code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR
}

// resultCode is 0 for an error that is not SQLite's.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}
