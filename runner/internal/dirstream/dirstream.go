// Package dirstream carries folders into and out of a sandbox as a stream.
//
// It does what archive/tar would, but the supervisor cannot import that: see its package comment.
package dirstream

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// An Entry is a folder, a link, or a file whose Size bytes follow it. One with no name ends the stream.
type Entry struct {
	Name     string
	Mode     fs.FileMode
	Size     int64
	Link     string
	Modified int64 // in Unix nanoseconds, since make compares them
}

// Pack writes a tree as one stream.
func Pack(to io.Writer, tree fs.FS) error {
	w := NewWriter(to)
	if err := w.AddTree(tree); err != nil {
		return err
	}
	return w.Close()
}

// AddTree writes the files, folders and links of a tree. It follows no link, and leaves out the rest.
func (w Writer) AddTree(tree fs.FS) error {
	return fs.WalkDir(tree, ".", func(name string, found fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		entry := Entry{Name: name, Mode: info.Mode(), Modified: info.ModTime().UnixNano()}
		switch info.Mode().Type() {
		case fs.ModeDir:
			return w.Add(entry, nil)
		case fs.ModeSymlink:
			entry.Link, err = fs.ReadLink(tree, name)
			if err != nil {
				return err
			}
			return w.Add(entry, nil)
		case 0: // a regular file
			file, err := tree.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			entry.Size = info.Size()
			return w.Add(entry, file)
		}
		return nil
	})
}

// A Writer writes a stream entry by entry.
type Writer struct {
	to      *bufio.Writer
	entries *gob.Encoder
}

// NewWriter begins a stream, which Close ends.
func NewWriter(to io.Writer) Writer {
	buffered := bufio.NewWriterSize(to, 64<<10)
	return Writer{to: buffered, entries: gob.NewEncoder(buffered)}
}

// Add writes an entry and its Size bytes of content.
func (w Writer) Add(entry Entry, content io.Reader) error {
	if err := w.entries.Encode(entry); err != nil || entry.Size == 0 {
		return err
	}
	_, err := io.CopyN(w.to, content, entry.Size)
	return err
}

// Close ends the stream.
func (w Writer) Close() error { return errors.Join(w.entries.Encode(Entry{}), w.to.Flush()) }

// Read passes each entry of one stream to visit. It reads nothing past the stream's end, so another may follow.
func Read(from *bufio.Reader, visit func(Entry, io.Reader) error) error {
	entries := gob.NewDecoder(from)
	for {
		var entry Entry
		if err := entries.Decode(&entry); err != nil {
			return fmt.Errorf("the folder did not arrive whole: %w", err)
		}
		if entry.Name == "" {
			return nil
		}
		content := io.LimitReader(from, entry.Size)
		if err := visit(entry, content); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
	}
}

// Unpack recreates one stream in a folder, and writes nothing outside it. Every file is made
// executable, since a repro's files carry no modes.
func Unpack(from *bufio.Reader, folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return Read(from, func(entry Entry, content io.Reader) error {
		if err := root.MkdirAll(path.Dir(entry.Name), 0o755); err != nil {
			return err
		}
		switch entry.Mode.Type() {
		case fs.ModeDir:
			return root.MkdirAll(entry.Name, 0o755)
		case fs.ModeSymlink:
			return root.Symlink(entry.Link, entry.Name)
		}
		file, err := root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		if err := errors.Join(err, file.Close()); err != nil || entry.Modified == 0 {
			return err
		}
		return root.Chtimes(entry.Name, time.Time{}, time.Unix(0, entry.Modified))
	})
}
