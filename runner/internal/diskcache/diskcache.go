// Package diskcache keeps folders that several processes share, within a bound on their size.
//
// An entry is a folder, which is also its own lock. Whoever fills or removes it holds that lock alone, and its
// users share it. An entry is finished once it has a record, so one with no record and no holder is left over
// from a process that was killed.
package diskcache

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const (
	// recordName is the file that holds a finished entry's size. Its time is that of the entry's last use.
	recordName = "finished"
	// scratchKind holds entries that are never finished.
	scratchKind = "scratch"
	// retryInterval is how often we look at an entry that someone else is filling.
	retryInterval = 25 * time.Millisecond
)

// A Cache is a folder of entries, each named KIND/NAME.
type Cache struct {
	Folder   string
	MaxBytes int64
}

// An Entry is not evicted until it is closed, or its process dies.
type Entry struct {
	Path string
	lock *os.File
}

// Get returns nil unless the entry is finished. It never waits.
func (c Cache) Get(name string) *Entry {
	entry, _ := lock(filepath.Join(c.Folder, name), syscall.LOCK_SH)
	if entry != nil && !entry.finished() {
		entry.Close()
		return nil
	}
	return entry
}

// Obtain returns the entry, and first calls fill with its empty folder if it is not there. If someone else is
// filling it, Obtain calls waiting once, unless that is nil, and waits for them.
func (c Cache) Obtain(ctx context.Context, name string, waiting func(), fill func(string) error) (*Entry, error) {
	for tries := 1; ; tries++ {
		if entry := c.Get(name); entry != nil {
			return entry, nil
		}
		entry, err := c.claim(name)
		if err != nil {
			return nil, err
		}
		if entry != nil {
			if err := c.fill(entry, fill); err != nil {
				return nil, err
			}
			if entry.share() {
				return entry, nil
			}
		}
		if tries == 4 && waiting != nil { // a lock that is held for less time is no news
			waiting()
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(retryInterval):
		}
	}
}

// Scratch returns an empty folder, for the caller to Discard.
func (c Cache) Scratch() (*Entry, error) {
	for {
		if entry, err := c.claim(filepath.Join(scratchKind, rand.Text())); entry != nil || err != nil {
			return entry, err
		}
	}
}

// claim takes an unfinished entry for the caller alone, and empty. It returns nil if the caller should try again.
func (c Cache) claim(name string) (*Entry, error) {
	path := filepath.Join(c.Folder, name)
	if err := os.MkdirAll(c.Folder, 0o700); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, err
	}
	entry, err := lock(path, syscall.LOCK_EX)
	if entry == nil {
		return nil, err
	}
	if entry.finished() {
		entry.Close()
		return nil, nil
	}
	if leftOver, _ := os.ReadDir(path); len(leftOver) > 0 {
		return nil, c.Discard(entry)
	}
	return entry, nil
}

func (c Cache) fill(entry *Entry, fill func(string) error) error {
	err := fill(entry.Path)
	if err == nil {
		err = entry.Measure()
	}
	if err != nil {
		c.Discard(entry)
	}
	return err
}

// lock returns nil, and no error, if someone else's lock is in the way or the folder has been moved.
func lock(path string, how int) (*Entry, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, ignore(err, os.ErrNotExist)
	}
	err = syscall.Flock(int(folder.Fd()), how|syscall.LOCK_NB)
	opened, _ := folder.Stat()
	named, _ := os.Stat(path)
	if err != nil || !os.SameFile(opened, named) {
		folder.Close()
		return nil, ignore(err, syscall.EWOULDBLOCK)
	}
	return &Entry{Path: path, lock: folder}, nil
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// share lets others use an entry that we held alone. The kernel may let an eviction in between the two locks,
// and then share closes the entry and returns false.
func (e *Entry) share() bool {
	if syscall.Flock(int(e.lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil && e.finished() {
		return true
	}
	e.Close()
	return false
}

func (e *Entry) finished() bool {
	_, err := os.Stat(filepath.Join(e.Path, recordName))
	return err == nil
}

// Touch marks the entry as used now.
func (e *Entry) Touch() { os.Chtimes(filepath.Join(e.Path, recordName), time.Time{}, time.Now()) }

// Measure records the entry's size. Call it after adding to a finished entry; that does not count as a use.
func (e *Entry) Measure() error {
	record := filepath.Join(e.Path, recordName)
	next := record + "-" + rand.Text()
	if err := os.WriteFile(next, strconv.AppendInt(nil, Size(e.Path), 10), 0o644); err != nil {
		os.Remove(next)
		return err
	}
	if old, err := os.Stat(record); err == nil {
		os.Chtimes(next, time.Time{}, old.ModTime())
	}
	return os.Rename(next, record)
}

// Close does nothing on a nil entry, or a second time.
func (e *Entry) Close() {
	if e != nil {
		syscall.Flock(int(e.lock.Fd()), syscall.LOCK_UN) // a child that is just starting may share the descriptor
		e.lock.Close()
	}
}
