// Package web is the server: pages, the JSON API and the websockets of agents and viewers.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/cache"
	"gpurepro/web/internal/dispatch"
	"gpurepro/web/internal/live"
	"gpurepro/web/internal/quota"
)

const (
	// headerTime is how long a client may take over its headers, so that a silent one gives up its connection.
	headerTime = 10 * time.Second
	// maxHeaderBytes leaves room for many cookies. Longer headers get status 431.
	maxHeaderBytes = 64 << 10
	// transferTime bounds a whole request or response. It allows for a large one on a slow connection.
	transferTime = 10 * time.Minute
	// idleTime is how long a connection stays open between requests.
	idleTime = 2 * time.Minute
	// shutdownTime is how long requests may go on once the server stops. They are then cut off.
	shutdownTime = 10 * time.Second
)

// Config holds the operator's choices. Only TrustedProxies, Downloads and the providers may be left unset.
type Config struct {
	BaseURL        string         // scheme and host, with no final slash
	TrustedProxies []netip.Prefix // whose X-Forwarded-For is believed
	Limits         repro.Limits

	VisitorRuns    int        // how many runs a visitor's address may ask for in a minute
	MaxWaiting     int        // how many runs one submitter may have waiting
	MaxUnapproved  repro.Size // of stored code that no member has approved
	MaxConnections int
	MaxViewers     int // how many runs one address may follow at once, on live pages or with ?wait

	Heartbeat time.Duration
	LostAfter time.Duration // of silence from an agent
	Expiry    time.Duration // for a run that no connected machine can take

	OIDC, GitHub Provider

	// Downloads gives the paths of the programs that a new machine needs, by file name.
	Downloads map[string]string
	Log       *slog.Logger
}

// A Server answers people and agents from one store.
type Server struct {
	config     Config
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	hub        live.Hub
	cache      *cache.Cache
	quota      *quota.Limiter
	loader     *loader
	metrics    *metrics

	openSockets sync.WaitGroup
	freeMemory  *time.Timer // fires once no run has changed for a while
}

// New makes a server, which does nothing until Serve is called.
func New(db *store.Store, config Config) *Server {
	s := &Server{config: config, store: db, cache: cache.New()}
	s.freeMemory = time.AfterFunc(freeMemoryAfter, debug.FreeOSMemory)
	s.dispatcher = dispatch.New(db, dispatch.Config{
		Limits:     config.Limits,
		Heartbeat:  config.Heartbeat,
		LostAfter:  config.LostAfter,
		Expiry:     config.Expiry,
		MaxWaiting: config.MaxWaiting,
	}, config.Log, s.hub.Announce)
	s.quota = quota.New(quota.Config{
		TrustedProxies: config.TrustedProxies,
		RunsPerMinute:  config.VisitorRuns,
		MaxViewers:     config.MaxViewers,
	})
	s.loader = newLoader(db, s.dispatcher, s.quota)
	s.metrics = newMetrics(db, s.dispatcher, s.quota)
	db.Observe(s.storeChanged)
	return s
}

// freeMemoryAfter is when a quiet server gives back what its runs used, which the runtime would keep for minutes.
const freeMemoryAfter = 3 * time.Second

func (s *Server) storeChanged(c store.Change) {
	s.freeMemory.Reset(freeMemoryAfter)
	if c.Events == nil { // new evidence alone changes neither the queue nor anything that is cached
		s.cache.Invalidate(c.ReportID)
		s.dispatcher.Wake()
	}
	if c.SweepID != "" {
		s.dispatcher.WakeSweeps()
		s.hub.Announce(c.SweepID)
	}
	if c.RunID == "" {
		s.hub.Announce(c.ReportID)
	}
	s.hub.Publish(c.RunID, c.Events)
}

// Drain stops handing out runs. Those under way go on, and so does everything else.
func (s *Server) Drain() { s.dispatcher.Drain() }

// Serve answers on the listener until ctx ends, and then finishes the requests under way. Agents
// keep their runs going, and deliver them to the next server.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	var dispatching sync.WaitGroup
	dispatching.Go(func() { s.dispatcher.Run(ctx) })
	server := &http.Server{
		Handler:           s.routes(ctx),
		ReadHeaderTimeout: headerTime,
		ReadTimeout:       transferTime,
		WriteTimeout:      transferTime,
		IdleTimeout:       idleTime,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, s.config.MaxConnections)) }()

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	stop()
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
	defer cancel()
	if server.Shutdown(deadline) != nil {
		err = errors.Join(err, server.Close())
	}
	dispatching.Wait()
	s.openSockets.Wait()
	return err
}
