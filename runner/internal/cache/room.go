package cache

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxHeadroom is how much of its disk a cache leaves free, or a quarter of a small one.
const maxHeadroom = 256 << 20

// DiskSpace gives the free and total bytes where a folder is. A file system that does not tell counts as endless.
func DiskSpace(folder string) (free, total int64) {
	var stat syscall.Statfs_t
	if syscall.Statfs(folder, &stat) != nil || stat.Blocks == 0 {
		return math.MaxInt64, math.MaxInt64
	}
	return int64(stat.Bavail) * stat.Bsize, int64(stat.Blocks) * stat.Bsize
}

// IsFull reports whether more room on the disk would have prevented the error.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// EvictOldest removes the entry that was used longest ago, and reports whether there was one.
func (c Cache) EvictOldest() bool {
	files := c.newestFirst()
	for i := len(files) - 1; i >= 0; i-- {
		name := files[i].Name()
		if !strings.HasPrefix(name, partialPrefix) && os.Remove(filepath.Join(c.Folder, name)) == nil {
			return true
		}
	}
	return false
}

func (c Cache) leaveHeadroom() {
	for {
		if free, total := DiskSpace(c.Folder); free >= min(maxHeadroom, total/4) || !c.EvictOldest() {
			return
		}
	}
}

// An EvictingWriter makes room when its disk is full, and fails only once nothing more can go.
type EvictingWriter struct {
	To    io.Writer
	Evict func() bool // reports whether it removed anything
}

func (w EvictingWriter) Write(data []byte) (written int, err error) {
	for {
		count, err := w.To.Write(data[written:])
		written += count
		if !IsFull(err) || !w.Evict() {
			return written, err
		}
	}
}
