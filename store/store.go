// Package store keeps everything in one SQLite database, and holds all the SQL. Each method that
// writes is one transaction, which is on disk when the method returns.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/pressly/goose/v3"

	"gpurepro/migrations"
	"gpurepro/repro"
)

// FileName is the database's name inside a data folder.
const FileName = "gpurepro.db"

// readers is how many queries may run at once, beside the one writer.
const readers = 4

// busyMilliseconds is how long a connection waits for another process's lock.
const busyMilliseconds = 10_000

// cachedRepros is how many loaded repros are kept in memory, and cachedBytes how large their files may be together.
const (
	cachedRepros = 16
	cachedBytes  = 24 << 20
)

const writerOptions = "_txlock=immediate" +
	"&_pragma=journal_mode(WAL)" +
	"&_pragma=journal_size_limit(67108864)" + // the log shrinks back to 64 MiB after a large commit
	"&_pragma=synchronous(FULL)" + // a commit is on disk when it returns
	"&_pragma=foreign_keys(ON)" +
	"&_pragma=recursive_triggers(ON)" // or REPLACE would delete an ended run unseen by the triggers

// A Store is an open database.
type Store struct {
	path    string
	pools   []*sql.DB
	writer  *writer
	reader  *statements
	repros  *lru.Cache[string, *repro.Repro]
	loading sync.Mutex
	queued  queuedEntries
}

// A Change names what a commit touched.
type Change struct {
	ReportID string
	RunID    string        // empty when only the report changed
	SweepID  string        // set, in place of RunID, when one of the report's sweeps changed
	Events   []repro.Event // set when nothing changed but that these were added
}

// Open creates or upgrades the database at path. It refuses one from a newer release untouched.
func Open(ctx context.Context, path string) (*Store, error) {
	spare := reserve{database: path}
	spare.release() // opening writes too, and the disk may be full
	writing := connect(path, writerOptions+fmt.Sprintf("&_pragma=wal_autocheckpoint(%d)", spare.logPages()), 1)
	var conn *sql.Conn
	err := migrate(ctx, writing, path)
	if err == nil {
		conn, err = writing.Conn(ctx)
	}
	if err != nil {
		writing.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	_ = spare.fill() // needRoom refuses changes until this succeeds
	reading := connect(path, "_pragma=query_only(ON)", readers)
	repros, _ := lru.New[string, *repro.Repro](cachedRepros)
	s := &Store{
		path: path, pools: []*sql.DB{reading, writing}, repros: repros,
		writer: newWriter(conn, spare), reader: &statements{on: reading},
	}
	_ = s.indexOldErrors(ctx) // on a full disk, the next start goes on with it
	return s, nil
}

func connect(path, options string, connections int) *sql.DB {
	address := url.URL{
		Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path),
		RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", busyMilliseconds, options),
	}
	db, _ := sql.Open("sqlite", address.String()) // fails only for an unknown driver
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

func migrate(ctx context.Context, db *sql.DB, path string) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, migrations.Files)
	if err != nil {
		return err
	}
	steps := provider.ListSources()
	found, err := storedVersion(ctx, path)
	if err != nil {
		return err
	}
	if known := steps[len(steps)-1].Version; found > known {
		return fmt.Errorf("it has format %d, from a newer release, and this one reads up to %d; upgrade gpurepro",
			found, known)
	}
	allowShrinking(ctx, db, path)
	_, err = provider.Up(ctx)
	return err
}

// storedVersion looks without writing. It is 0 for a database that is yet to be made.
func storedVersion(ctx context.Context, path string) (version int64, err error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	db := connect(path, "mode=ro", 1)
	defer db.Close()
	var versioned bool
	err = db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = 'goose_db_version'`).Scan(&versioned)
	if err != nil || !versioned {
		return 0, err
	}
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&version)
	return version, err
}

// Close waits for the queries under way.
func (s *Store) Close() error {
	err := s.writer.close()
	for _, pool := range s.pools {
		err = errors.Join(err, pool.Close())
	}
	return err
}

// Observe has f called after each commit that touches a report or a run. Set it before any write.
// The next commit waits for f, so f must not write.
func (s *Store) Observe(f func(Change)) { s.writer.observe = f }
