package testbed

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// A Relay stands between an agent and a test's server, like a home network that can fail.
type Relay struct {
	URL string
	// Overhear, if set before an agent connects, sees what the server sends.
	Overhear func([]byte)

	mu    sync.Mutex
	pipes []*pipe
}

type pipe struct {
	near, far net.Conn
	silent    bool // guarded by the relay's mu
}

// StartRelay forwards connections to the server at the given address.
func StartRelay(t testing.TB, server string) *Relay {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	r := &Relay{URL: "http://" + listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		r.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.forward(near, strings.TrimPrefix(server, "http://"))
		}
	}()
	return r
}

func (r *Relay) forward(near net.Conn, server string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	far, err := net.Dial("tcp", server)
	if err != nil {
		near.Close()
		return
	}
	p := &pipe{near: near, far: far}
	r.pipes = append(r.pipes, p)
	go r.copy(p, far, near)
	go r.copy(p, near, far)
}

func (r *Relay) copy(p *pipe, to io.WriteCloser, from io.Reader) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		r.mu.Lock()
		silent := p.silent
		if r.Overhear != nil && from == p.far {
			r.Overhear(buffer[:n])
		}
		r.mu.Unlock()
		if !silent {
			_, _ = to.Write(buffer[:n]) // the other direction's read meets the same failure
		}
		if err != nil {
			if !silent {
				to.Close()
			}
			return
		}
	}
}

// Cut closes the connections that are open.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.pipes {
		p.near.Close()
		p.far.Close()
	}
	r.pipes = nil
}

// Silence leaves the open connections half open: they drop all data, and neither side is told.
func (r *Relay) Silence() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.pipes {
		p.silent = true
	}
}
