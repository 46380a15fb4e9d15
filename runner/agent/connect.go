package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"gpurepro/internal/socket"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/repro/wire"
	"gpurepro/runner/internal/remote"
)

const (
	// dialTime is how long opening the websocket may take, and greetingTime how long the server may
	// then be silent before its Welcome. Past either, the agent tries again.
	dialTime     = 15 * time.Second
	greetingTime = time.Minute
	// The pause between tries doubles from minPause to maxPause, or to a sixth of the server's
	// --lost-after if that is less.
	minPause = 100 * time.Millisecond
	maxPause = 10 * time.Second
	// minHeartbeat keeps a server from making the agent spin.
	minHeartbeat = 10 * time.Millisecond
)

// turnedAway is an error that connecting again would not cure.
type turnedAway struct{ error }

func (t turnedAway) Unwrap() error { return t.error }

// stayConnected returns only when ctx ends or the agent is turned away.
func (a *agent) stayConnected(ctx context.Context) error {
	delay, connectedBefore := minPause, false
	a.longestPause = maxPause
	for {
		began := time.Now()
		conn, err := a.dial(ctx, connectedBefore)
		if err == nil {
			connectedBefore = true
			err = a.converse(ctx, conn)
		}
		if _, final := errors.AsType[turnedAway](err); final || ctx.Err() != nil {
			return err
		}
		if time.Since(began) > maxPause {
			delay = minPause
		}
		a.Log.Warn("not connected to the server; trying again", "cause", err)
		select {
		case <-time.After(delay/2 + rand.N(delay/2)):
			delay = min(2*delay, a.longestPause)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// dial opens a connection. Once one has succeeded, the address is known to be right, so a strange
// reply is taken for a proxy's passing fault.
func (a *agent) dial(ctx context.Context, connectedBefore bool) (*socket.Conn, error) {
	endpoint, err := remote.Endpoint(a.Server, wire.Path)
	if err != nil {
		return nil, turnedAway{error: err}
	}
	dialer, err := dialerFor(endpoint)
	if err != nil {
		return nil, turnedAway{error: err}
	}
	header := http.Header{"Authorization": {"Bearer " + strings.TrimSpace(a.Token)}}
	ctx, stop := context.WithTimeout(ctx, dialTime)
	defer stop()
	ws, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(endpoint, "http"), header)
	switch {
	case err == nil:
		// JSON may spell one byte of a file as six.
		return socket.New(ws, greetingTime, 6*int64(a.Limits.Bytes)+1<<20), nil
	case response == nil:
		return nil, err
	case response.StatusCode == http.StatusUnauthorized && response.Header.Get("Content-Type") == "application/json":
		return nil, turnedAway{error: remote.ResponseError(response)}
	case !connectedBefore && response.StatusCode < 500 && response.StatusCode != http.StatusTooManyRequests:
		const message = "%s is not a gpurepro server, or a proxy before it drops websockets: %w"
		return nil, turnedAway{error: fmt.Errorf(message, a.Server, remote.ResponseError(response))}
	default:
		return nil, remote.ResponseError(response)
	}
}

// converse handles one connection. Runs belong to ctx, and so outlive it.
func (a *agent) converse(ctx context.Context, conn *socket.Conn) error {
	link, hangUp := context.WithCancel(ctx)
	context.AfterFunc(link, conn.Close)
	var senders sync.WaitGroup
	defer func() {
		hangUp()
		senders.Wait()
		a.update(func() { a.conn = nil }, nil)
	}()

	conn.Send(wire.FromAgent{Hello: a.hello()})
	var welcome *wire.Welcome // set once, before any offer is considered
	for {
		var message wire.FromServer
		if err := conn.Receive(&message); err != nil {
			return err
		}
		switch {
		case message.Refuse != "":
			return turnedAway{error: &repro.Problem{Message: "the server says: " + message.Refuse}}
		case message.Welcome != nil && welcome == nil:
			welcome = message.Welcome
			if err := wire.CheckVersions(wire.Version, welcome.Version); err != nil {
				return turnedAway{error: &repro.Problem{Message: err.Error()}}
			}
			a.Log.Info("connected", "server", a.Server, "accept", a.Accept)
			conn.SetSilence(welcome.Silence)
			a.longestPause = min(max(welcome.Silence/3, minPause), maxPause)
			senders.Go(func() { conn.SendHeartbeats(link, max(welcome.Heartbeat, minHeartbeat)) })
			for _, r := range a.resume(conn, welcome.Resume) {
				senders.Go(func() { r.deliver(link, conn, welcome.Resume[r.id]) })
			}
		case message.Offer != nil && welcome != nil:
			senders.Go(func() {
				if r := a.consider(ctx, link, *message.Offer, welcome.Features); r != nil {
					r.deliver(link, conn, 0)
				}
			})
		case message.ListVersions != nil && welcome != nil:
			senders.Go(func() {
				// A listing that the end of the link cut short is no answer. The server asks again.
				if list := a.listVersions(link, *message.ListVersions); link.Err() == nil {
					conn.Send(wire.FromAgent{Versions: list})
				}
			})
		case message.Ack != nil:
			a.acknowledge(*message.Ack)
		case message.Release != "":
			a.release(message.Release)
		}
	}
}

func (a *agent) hello() *wire.Hello {
	hello := &wire.Hello{
		Version: wire.Version, Features: repro.Features(), Release: a.Release,
		Instance: a.state.instance, Name: a.Name, Accept: a.Accept, MaxBytes: a.Limits.Bytes,
		Installs: a.installProblem == nil,
	}
	hello.Modules = a.modules
	for _, p := range presets.All() {
		hello.Presets = append(hello.Presets, p.Hash)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	hello.Holding, hello.Status = slices.Collect(maps.Keys(a.runs)), a.status()
	return hello
}

// resume returns the held runs that the server still wants, and releases the others.
func (a *agent) resume(conn *socket.Conn, wanted map[string]int64) []*run {
	var held, kept []*run
	a.update(func() { a.conn, held = conn, slices.Collect(maps.Values(a.runs)) }, nil)
	for _, r := range held {
		if _, ok := wanted[r.id]; ok {
			kept = append(kept, r)
		} else {
			a.release(r.id)
		}
	}
	return kept
}
