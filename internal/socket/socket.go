// Package socket carries JSON messages over a websocket, and notices when the other side has gone
// without a word. Its deadlines count silence, so a large message on a slow line still arrives.
package socket

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/awake"
)

// pieceBytes is how much of a message must be written within one deadline.
const pieceBytes = 64 << 10

// A Conn has one reader and any number of writers.
type Conn struct {
	ws      *websocket.Conn
	silence atomic.Int64
	heard   atomic.Int64 // an awake.Time
	sending sync.Mutex
}

// New takes over ws. The link fails after the given silence, or on a message over maxBytes.
func New(ws *websocket.Conn, silence time.Duration, maxBytes int64) *Conn {
	ws.SetReadLimit(maxBytes)
	c := &Conn{ws: ws}
	c.SetSilence(silence)
	c.heard.Store(int64(awake.Now()))
	return c
}

// SetSilence changes how long the other side may stay quiet.
func (c *Conn) SetSilence(silence time.Duration) { c.silence.Store(int64(silence)) }

// LastHeard is when bytes last arrived. A long suspension of this process ends the link, but is no part of the other
// side's silence.
func (c *Conn) LastHeard() awake.Time { return awake.Time(c.heard.Load()) }

func (c *Conn) deadline() time.Time { return time.Now().Add(time.Duration(c.silence.Load())) }

// Receive decodes the next message into value.
func (c *Conn) Receive(value any) error {
	text, err := c.ReceiveText()
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

// ReceiveText returns the next message as it came.
func (c *Conn) ReceiveText() ([]byte, error) {
	c.ws.SetReadDeadline(c.deadline())
	_, message, err := c.ws.NextReader()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(progressReader{Reader: message, conn: c})
}

// A progressReader moves the deadline on with each read.
type progressReader struct {
	io.Reader
	conn *Conn
}

func (p progressReader) Read(into []byte) (int, error) {
	p.conn.heard.Store(int64(awake.Now()))
	p.conn.ws.SetReadDeadline(p.conn.deadline())
	return p.Reader.Read(into)
}

// Send writes one message. A failure closes the link, so the reader learns of it and a sender
// need not care.
func (c *Conn) Send(value any) {
	text, err := json.Marshal(value)
	if err != nil || c.write(text) != nil {
		c.Close()
	}
}

func (c *Conn) write(text []byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	message, err := c.ws.NextWriter(websocket.TextMessage)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(text, pieceBytes) {
		c.ws.SetWriteDeadline(c.deadline())
		if _, err := message.Write(piece); err != nil {
			return err
		}
	}
	return message.Close()
}

// SendHeartbeats sends an empty message at every interval until ctx ends.
func (c *Conn) SendHeartbeats(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.Send(struct{}{})
		case <-ctx.Done():
			return
		}
	}
}

// Close ends the link, and wakes its reader and writers.
func (c *Conn) Close() { c.ws.Close() }
