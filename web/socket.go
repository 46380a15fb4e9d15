package web

import (
	"context"
	"net/http"
	"sync"

	"github.com/gorilla/websocket"
)

var upgrader = websocket.Upgrader{
	// Neither socket gives a cookie any power: a live page is public, and an agent sends its token.
	CheckOrigin:      func(*http.Request) bool { return true },
	HandshakeTimeout: headerTime,
	WriteBufferPool:  &sync.Pool{},
	WriteBufferSize:  16 << 10,
	Error:            func(http.ResponseWriter, *http.Request, int, error) {}, // upgrade returns the error instead
}

// sockets ties websockets to the server's lifetime, since http.Server forgets a connection that was upgraded.
type sockets struct {
	running context.Context // ends when the server stops
	open    *sync.WaitGroup
}

// upgrade makes the request a websocket, and has serve use it until serve returns or the server stops.
// It does not wait for that, so the handler can return and free the request's buffers.
func (s sockets) upgrade(w http.ResponseWriter, r *http.Request, serve func(context.Context, *websocket.Conn)) error {
	s.open.Add(1)
	ws, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		s.open.Done()
		return refuse(http.StatusBadRequest,
			"this address takes a websocket; a proxy must pass on the Upgrade and Connection headers")
	}
	go func() {
		defer s.open.Done()
		defer ws.Close()
		stopWatching := context.AfterFunc(s.running, func() { ws.Close() })
		defer stopWatching()
		serve(s.running, ws)
	}()
	return nil
}
