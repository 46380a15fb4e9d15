// Package cache keeps built folders, as dirstreams in files that no command can reach.
package cache

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// trailer ends every complete entry. Entries are not synced, so a power cut can leave one without it.
	// Raise its number after a change that makes the same key stand for a different folder.
	trailer = "\ngpurepro build 2\n"
	// partialPrefix starts the name of an entry that is still being written.
	partialPrefix = "partial-"
	// maxEntries keeps eviction quick, since it looks at every entry.
	maxEntries = 500
)

// A Cache is a folder of entries, which several processes may share. With no Folder it keeps nothing.
type Cache struct {
	Folder   string
	MaxBytes int64
	// EvictOther, if set, frees other space on a full disk once no entry is left, and reports whether it could.
	EvictOther func() bool
}

// An Entry stays readable until it is closed, even if it is evicted.
type Entry struct {
	file *os.File
	size int64
}

// Reader reads the entry from its start.
func (e *Entry) Reader() io.Reader { return io.NewSectionReader(e.file, 0, e.size) }

// Close releases the entry. It does nothing on a nil entry.
func (e *Entry) Close() {
	if e != nil {
		e.file.Close()
	}
}

// Get returns nil if there is no such entry.
func (c Cache) Get(key string) *Entry {
	if c.Folder == "" {
		return nil
	}
	file, err := os.Open(filepath.Join(c.Folder, key))
	if err != nil {
		return nil
	}
	ending := make([]byte, len(trailer))
	size, _ := file.Seek(-int64(len(trailer)), io.SeekEnd)
	io.ReadFull(file, ending)
	if string(ending) != trailer {
		file.Close()
		return nil
	}
	os.Chtimes(file.Name(), time.Time{}, time.Now())
	return &Entry{file: file, size: size}
}

// Put stores the output of write as an entry. With an empty key, only the caller can read it.
func (c Cache) Put(key string, write func(io.Writer) error) (*Entry, error) {
	if c.Folder != "" {
		if err := os.MkdirAll(c.Folder, 0o700); err != nil {
			return nil, err
		}
	}
	file, err := os.CreateTemp(c.Folder, partialPrefix)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	to := EvictingWriter{To: file, Evict: func() bool {
		return c.EvictOldest() || c.EvictOther != nil && c.EvictOther()
	}}
	err = write(to)
	size, _ := file.Seek(0, io.SeekCurrent)
	_, trailerErr := io.WriteString(to, trailer)
	if err := cmp.Or(err, trailerErr); err != nil {
		file.Close()
		return nil, err
	}
	if key != "" && c.Folder != "" && os.Rename(file.Name(), filepath.Join(c.Folder, key)) == nil {
		c.evict()
		c.leaveHeadroom()
	}
	return &Entry{file: file, size: size}, nil
}

// Remove does nothing if there is no such entry.
func (c Cache) Remove(key string) {
	if c.Folder != "" {
		os.Remove(filepath.Join(c.Folder, key))
	}
}

// evict removes the entries that were used longest ago, and what a killed process left half written.
func (c Cache) evict() {
	var total int64
	for i, info := range c.newestFirst() {
		total += info.Size()
		unwanted := total > c.MaxBytes || i >= maxEntries
		if strings.HasPrefix(info.Name(), partialPrefix) {
			unwanted = time.Since(info.ModTime()) > time.Hour
		}
		if unwanted {
			os.Remove(filepath.Join(c.Folder, info.Name()))
			total -= info.Size()
		}
	}
}

func (c Cache) newestFirst() []fs.FileInfo {
	found, _ := os.ReadDir(c.Folder)
	var files []fs.FileInfo
	for _, entry := range found {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
