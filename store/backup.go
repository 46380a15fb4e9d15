package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// partialBackup begins the name of a copy that is not whole yet, and of its journal.
const partialBackup = ".gpurepro-backup-"

// Backup writes a checked copy of the database at path, which may be in use, to a new file.
// The copy has that name only once it is whole and on disk.
func Backup(ctx context.Context, path, to string) error {
	if _, err := os.Stat(path); err != nil {
		return refuse(ErrNotFound, "there is no database at %s", path)
	}
	if _, err := os.Lstat(to); err == nil {
		return refuse(ErrConflict, "%s exists already; choose a new name", to)
	}
	defer clearKilledBackups(filepath.Dir(to))()
	partial, err := os.CreateTemp(filepath.Dir(to), partialBackup+"*")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(to), errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	defer partial.Close()

	source := connect(path, "mode=ro", 1)
	defer source.Close()
	if _, err := source.ExecContext(ctx, `VACUUM INTO ?`, partial.Name()); err != nil {
		return fmt.Errorf("copying %s: %w", path, err)
	}
	if err := errors.Join(partial.Sync(), checkIntegrity(ctx, partial.Name())); err != nil {
		return err
	}
	return os.Rename(partial.Name(), to)
}

// clearKilledBackups removes the partial copies in a folder, unless a backup is at work there. Each that is holds a
// shared lock on the folder, as the caller does until it calls release.
func clearKilledBackups(path string) (release func()) {
	folder, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		names, _ := folder.Readdirnames(0)
		for _, name := range names {
			if strings.HasPrefix(name, partialBackup) {
				os.Remove(filepath.Join(path, name))
			}
		}
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH) // where there are no locks, nothing is removed either
	return func() { folder.Close() }
}

func checkIntegrity(ctx context.Context, path string) error {
	db := connect(path, "mode=ro", 1)
	defer db.Close()
	finding, err := one(ctx, db, only[string], nil, `PRAGMA integrity_check(1)`)
	if err == nil && finding != "ok" {
		err = fmt.Errorf("the database is damaged: %s", finding)
	}
	return err
}
