package web

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"

	"gpurepro/repro"
	"gpurepro/web/internal/spool"
)

// receiving is for a handler that reads a large body, which takes about ten times its size in memory. Such
// requests take turns, and wait with their bodies on disk. The limit is the most that the handler reads.
func (l *loader) receiving(limit repro.Size, next handler) handler {
	return buffered(func(w http.ResponseWriter, r *http.Request) error {
		body := &spooledBody{ReadCloser: r.Body, limit: limit, release: func() {}}
		body.wait = func(size repro.Size) (func(), error) {
			return l.queue.AcquireBody(r.Context(), l.quota.Address(r.Context()), size)
		}
		defer body.discard()
		r.Body = body
		err := next(w, r)
		return cmp.Or(body.failure, err)
	})
}

// A spooledBody receives all of a body at its first read, so a handler can still refuse one unread.
type spooledBody struct {
	io.ReadCloser
	limit repro.Size
	wait  func(size repro.Size) (release func(), err error)

	spooled spool.Buffer
	replay  io.Reader // nil before the first read
	cut     error     // why the body did not arrive whole, which the handler learns after the part that did
	failure error     // ours, which the handler would blame on the body
	release func()
}

func (b *spooledBody) Read(into []byte) (int, error) {
	if b.replay == nil {
		b.replay = bytes.NewReader(nil)
		b.failure = b.receive()
	}
	count, err := b.replay.Read(into)
	if err == io.EOF {
		err = cmp.Or(b.failure, b.cut, err)
	}
	return count, err
}

func (b *spooledBody) receive() error {
	_, b.cut = io.Copy(&b.spooled, io.LimitReader(b.ReadCloser, int64(b.limit)+1))
	if errors.Is(b.cut, spool.ErrUnwritable) {
		return b.cut
	}
	if size := repro.Size(b.spooled.Size()); size > smallBody {
		release, err := b.wait(size)
		if err != nil {
			return err
		}
		b.release = release
	}
	b.replay = b.spooled.Reader()
	return nil
}

func (b *spooledBody) discard() {
	b.release()
	b.spooled.Close()
}
