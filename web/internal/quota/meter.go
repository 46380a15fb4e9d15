package quota

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
)

// A meter is both a request's body and the writer of its response. It counts the body's bytes as they
// arrive, so a client that announces a length and sends nothing uses up nothing.
type meter struct {
	http.ResponseWriter
	io.ReadCloser

	limiter  *Limiter
	ctx      context.Context // the request's, which names the client
	read     int             // bytes of the body so far
	reserved int             // bytes that are counted against the address
}

// Meter counts a request's transfers against its address until release is called. It replaces r.Body,
// and the handler must use the writer that it returns.
func (l *Limiter) Meter(w http.ResponseWriter, r *http.Request) (metered http.ResponseWriter, release func()) {
	m := &meter{ResponseWriter: w, ReadCloser: r.Body, limiter: l, ctx: r.Context()}
	r.Body = m
	return m, func() { _ = m.reserve(0) } // giving bytes back is never refused
}

// ReserveResponse counts a response of the given size, if it is large and w came from Meter.
func ReserveResponse(w http.ResponseWriter, bytes int) error {
	if m, metered := w.(*meter); metered && bytes > FreeResponseBytes {
		return m.reserve(max(m.reserved, bytes))
	}
	return nil
}

// ReserveSpooled is ReserveResponse for one that is sent from disk.
func ReserveSpooled(w http.ResponseWriter, bytes int) error {
	if m, metered := w.(*meter); metered && bytes > FreeResponseBytes {
		return m.reserve(max(m.reserved, bytes/spooledDiscount))
	}
	return nil
}

func (m *meter) Read(into []byte) (int, error) {
	count, err := m.ReadCloser.Read(into)
	m.read += count
	if m.read > FreeBodyBytes {
		if err := m.reserve(m.read); err != nil {
			return 0, err
		}
	}
	return count, err
}

// reserve sets how many bytes this request counts as.
func (m *meter) reserve(bytes int) error {
	bytes = min(bytes, AddressTransferBytes)
	if bytes == m.reserved {
		return nil
	}
	if err := m.limiter.transfers.add(m.limiter.Address(m.ctx), bytes-m.reserved); err != nil {
		return err
	}
	m.reserved = bytes
	return nil
}

// Hijack lets a metered request become a websocket.
func (m *meter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(m.ResponseWriter).Hijack()
}
