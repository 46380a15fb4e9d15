package diskcache

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

type usage struct {
	path     string
	bytes    int64
	lastUsed time.Time
}

// Evict removes what killed processes left, and then the entries that were used longest ago, until the rest fit.
// It never removes one that is held.
func (c Cache) Evict() {
	finished, total := c.oldestFirst()
	for _, used := range finished {
		if total <= c.MaxBytes {
			return
		}
		if entry, _ := lock(used.path, syscall.LOCK_EX); entry != nil && c.Discard(entry) == nil {
			total -= used.bytes
		}
	}
}

// EvictOldest removes the entry that was used longest ago and is not held, and reports whether there was one.
func (c Cache) EvictOldest() bool {
	finished, _ := c.oldestFirst()
	return slices.ContainsFunc(finished, func(used usage) bool {
		entry, _ := lock(used.path, syscall.LOCK_EX)
		return entry != nil && c.Discard(entry) == nil
	})
}

// oldestFirst lists the finished entries with their total size, and removes what killed processes left.
func (c Cache) oldestFirst() (finished []usage, total int64) {
	names, _ := fs.Glob(os.DirFS(c.Folder), "*/*")
	for _, name := range names {
		path := filepath.Join(c.Folder, name)
		if used, ok := readUsage(path); ok {
			finished, total = append(finished, used), total+used.bytes
		} else if entry, _ := lock(path, syscall.LOCK_EX); entry != nil && entry.finished() {
			entry.Close()
		} else if entry != nil {
			c.Discard(entry)
		}
	}
	slices.SortFunc(finished, func(a, b usage) int { return a.lastUsed.Compare(b.lastUsed) })
	return finished, total
}

func readUsage(path string) (usage, bool) {
	record := filepath.Join(path, recordName)
	info, err := os.Stat(record)
	if err != nil {
		return usage{}, false
	}
	text, _ := os.ReadFile(record)
	bytes, _ := strconv.ParseInt(string(text), 10, 64)
	return usage{path: path, bytes: bytes, lastUsed: info.ModTime()}, true
}

// Discard removes and closes an entry that the caller holds alone. The folder is first moved aside, since a child
// of a killed process may still be writing to it. On a full disk that can fail, and it is removed where it is.
func (c Cache) Discard(e *Entry) error {
	defer e.Close()
	if err := ignore(os.Remove(filepath.Join(e.Path, recordName)), os.ErrNotExist); err != nil {
		return err
	}
	path := filepath.Join(filepath.Dir(e.Path), "discarded-"+rand.Text())
	if os.Rename(e.Path, path) != nil {
		path = e.Path
	}
	if os.RemoveAll(path) == nil {
		return nil
	}
	filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Size is the space that a folder takes on its disk.
func Size(folder string) (bytes int64) {
	filepath.WalkDir(folder, func(name string, _ fs.DirEntry, _ error) error {
		var status syscall.Stat_t
		if syscall.Lstat(name, &status) == nil {
			bytes += status.Blocks * 512
		}
		return nil
	})
	return bytes
}
