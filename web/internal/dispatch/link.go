package dispatch

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/internal/socket"
	"gpurepro/repro/wire"
	"gpurepro/store"
)

const (
	// revoked is what an agent with a revoked token is told.
	revoked = "this agent's token was revoked; register the machine again for a new one"

	// maxInstances is how many processes may share one token. The next is disconnected.
	maxInstances = 256
	// maxUndelivered is how many runs a process may hold beyond one for each seat, as on a slow uplink.
	// It is offered no more until it has delivered some.
	maxUndelivered = 2
)

// A link is one connected agent process.
type link struct {
	d      *Dispatcher
	conn   *socket.Conn
	number int // links are numbered as they join
	holder holder
	hello  wire.Hello
	closed chan struct{} // once its reader has returned

	// Guarded by d.mu.
	agent    store.Agent
	seats    []*seat
	offer    *offer // the one that awaits an answer
	declines map[declineKey]decline
	faults   faults

	intakesMu sync.Mutex         // taken after d.mu, so that events never wait for matching
	intakes   map[string]*intake // by the id of each run that it holds
}

// Serve speaks with an authenticated agent until the connection ends.
func (d *Dispatcher) Serve(ctx context.Context, ws *websocket.Conn, agent store.Agent) {
	l := &link{
		d: d, conn: socket.New(ws, d.LostAfter, wire.MaxAgentMessage), agent: agent,
		closed: make(chan struct{}), declines: map[declineKey]decline{}, intakes: map[string]*intake{},
	}
	defer close(l.closed)
	defer l.conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	defer d.countConnection(agent.ID, -1)
	if d.countConnection(agent.ID, +1) > maxInstances {
		d.log.Warn("too many processes share one agent's token", "agent", agent.ID, "limit", maxInstances)
		return
	}
	first, err := l.receive()
	if err != nil {
		return
	}
	if err := checkHello(first.Hello); err != nil {
		l.refuse(err.Error())
		return
	}
	l.hello, l.holder = *first.Hello, holder{agent: agent.ID, instance: first.Hello.Instance}
	d.join(l)
	defer d.leave(l)
	d.log.Info("agent connected", "agent", agent.ID, "release", l.hello.Release)
	err = l.welcome(ctx)
	go l.conn.SendHeartbeats(ctx, d.Heartbeat)
	for err == nil {
		err = l.handleNext(ctx)
	}
	d.log.Info("agent disconnected", "agent", agent.ID, "cause", err)
}

func (l *link) receive() (wire.FromAgent, error) {
	text, err := l.conn.ReceiveText()
	if err != nil {
		return wire.FromAgent{}, err
	}
	return decode(text)
}

func (l *link) handleNext(ctx context.Context) error {
	message, err := l.receive()
	if err != nil {
		return err
	}
	if message.Status != nil {
		if err := l.updateStatus(*message.Status); err != nil {
			return err
		}
	}
	switch {
	case message.Answer != nil:
		return l.takeAnswer(ctx, *message.Answer)
	case message.Batch != nil:
		return l.takeBatch(ctx, *message.Batch)
	case message.Abandon != nil:
		return l.takeAbandon(ctx, *message.Abandon)
	case message.Versions != nil:
		l.takeVersions(*message.Versions)
	}
	return nil
}

func (l *link) updateStatus(status wire.Status) error {
	if err := checkStatus(status); err != nil {
		l.refuse(err.Error())
		return err
	}
	var seats []*seat
	for _, offered := range status.Seats {
		seats = append(seats, &seat{Seat: offered, link: l, configuration: offered.Machine.Configuration()})
	}
	l.d.mu.Lock()
	defer l.d.mu.Unlock()
	if !slices.EqualFunc(l.seats, seats, func(a, b *seat) bool {
		return a.configuration == b.configuration && a.Withdrawn == b.Withdrawn
	}) {
		nudge(l.d.recheckWatched)
		l.d.WakeSweeps()
	}
	if !slices.EqualFunc(l.seats, seats, func(a, b *seat) bool { return reflect.DeepEqual(a.Seat, b.Seat) }) {
		maps.DeleteFunc(l.declines, func(_ declineKey, d decline) bool { return d.ForNow })
		l.seats = seats
		l.d.Wake()
	}
	return nil
}

func (l *link) refuse(reason string) {
	// An agent that has stopped reading must not delay its own dismissal.
	timer := time.AfterFunc(time.Second, l.conn.Close)
	defer timer.Stop()
	l.conn.Send(wire.FromServer{Refuse: reason})
	l.conn.Close()
}
