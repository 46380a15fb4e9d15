package store

import (
	"errors"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	// Deleting a report may rewrite all its pages, so the reserve grows with the database, between these sizes.
	minReserveBytes = 4 << 20
	maxReserveBytes = 256 << 20
	// reserveShare keeps the reserve to a fifth of a small disk.
	reserveShare = 5
)

// A reserve is a file that holds disk space back. SQLite needs room even to start and to delete, and gets this
// space when the disk is full.
type reserve struct{ database string }

func (r reserve) path() string { return r.database + "-reserve" }

// disk gives the free and total bytes of the file system. One that does not tell counts as endless.
func (r reserve) disk() (free, total int64) {
	var stat unix.Statfs_t
	if unix.Statfs(filepath.Dir(r.database), &stat) != nil || stat.Blocks == 0 {
		return math.MaxInt64, math.MaxInt64
	}
	return int64(stat.Bavail) * stat.Bsize, int64(stat.Blocks) * stat.Bsize
}

// fill brings the reserve up to its size. If that fails, it keeps as much as it can.
func (r reserve) fill() error {
	_, total := r.disk()
	const step = 1 << 20 // so that it seldom has to grow
	wanted := min(minReserveBytes+fileSize(r.database)/step*step, maxReserveBytes, total/reserveShare)
	if fileSize(r.path()) >= wanted {
		return nil
	}
	err := r.grow(wanted)
	if err != nil {
		free, _ := r.disk()
		_ = r.grow(fileSize(r.path()) + min(free, wanted)/2)
	}
	return err
}

// leaves reports whether that many more bytes can be written. Only trying tells, since there may be a quota.
func (r reserve) leaves(bytes int64) bool {
	size := fileSize(r.path())
	defer os.Truncate(r.path(), size)
	return r.grow(size+bytes) == nil
}

func (r reserve) grow(size int64) error {
	file, err := os.OpenFile(r.path(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	for {
		err = unix.Fallocate(int(file.Fd()), 0, 0, size)
		if errors.Is(err, unix.EOPNOTSUPP) { // such a file system has to do without a reserve
			return file.Truncate(size)
		}
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// release keeps the empty file, because a full disk may have no room to make it again.
func (r reserve) release() { _ = os.Truncate(r.path(), 0) }

// logPages is how long the write-ahead log may get before it is moved into the database. The reserve must have room
// for that move.
func (r reserve) logPages() int64 {
	const usual = 1000
	_, total := r.disk()
	return min(usual, total/reserveShare/4/pageBytes)
}
