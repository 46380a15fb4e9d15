// Package spool keeps a large request or response on disk, so that a slow client holds no memory.
package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// maxMemoryBytes is the most that a Buffer keeps in memory.
const maxMemoryBytes = 512 << 10

// ErrUnwritable marks a failure of the temporary folder.
var ErrUnwritable = errors.New("the server cannot write a temporary file")

// A Buffer is written once, and then read. The zero value is empty. It must be closed.
type Buffer struct {
	memory []byte
	file   *os.File // has no name, so that not even a crash leaves it behind
	size   int64
}

func (b *Buffer) Write(data []byte) (int, error) {
	if b.file == nil && len(b.memory)+len(data) <= maxMemoryBytes {
		b.memory = append(b.memory, data...)
	} else if err := b.writeFile(data); err != nil {
		if named, ok := errors.AsType[*os.PathError](err); ok {
			err = named.Err // users see this error
		}
		return 0, fmt.Errorf("%w (%v); try again later", ErrUnwritable, err)
	}
	b.size += int64(len(data))
	return len(data), nil
}

func (b *Buffer) writeFile(data []byte) (err error) {
	if b.file == nil {
		b.file, err = os.CreateTemp("", "gpurepro-spool-*")
		if err != nil {
			return err
		}
		_ = os.Remove(b.file.Name())
		data, b.memory = append(b.memory, data...), nil
	}
	_, err = b.file.Write(data)
	return err
}

// Size is how many bytes have been written.
func (b *Buffer) Size() int64 { return b.size }

// Reader reads from the beginning.
func (b *Buffer) Reader() io.Reader {
	if b.file == nil {
		return bytes.NewReader(b.memory)
	}
	return io.NewSectionReader(b.file, 0, b.size)
}

// Close frees the disk space.
func (b *Buffer) Close() {
	if b.file != nil {
		b.file.Close()
	}
}
