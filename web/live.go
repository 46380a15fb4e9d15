package web

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/live"
	"gpurepro/web/internal/quota"
	"gpurepro/web/internal/views"
)

const (
	// viewerWriteTime is how long a viewer may take over one message. One that is dropped connects
	// again, and catches up from the store.
	viewerWriteTime = 30 * time.Second
	// pingInterval is below the time after which proxies close a quiet connection.
	pingInterval = 25 * time.Second
)

// liveEvidence leaves out the timeline, which is drawn only once the run has ended.
var liveEvidence = []repro.EventKind{repro.OutlineEvent, repro.OutputEvent, repro.SnapshotEvent}

// liveHandlers keeps the pages of runs and sweeps up to date until those end.
type liveHandlers struct {
	store   *store.Store
	loader  *loader
	hub     *live.Hub
	quota   *quota.Limiter
	sockets sockets
}

// A viewer is one open page.
type viewer struct {
	address string
	report  store.Report
	run     store.Run
	after   int64 // the last event that the page held when it connected
}

// follow serves a live page's websocket.
func (h *liveHandlers) follow(w http.ResponseWriter, r *http.Request) error {
	report, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	after, _ := strconv.ParseInt(r.URL.Query().Get("after"), 10, 64)
	v := viewer{address: h.quota.Address(r.Context()), report: report, run: run, after: after}
	return h.serveViewer(w, r, func(ctx context.Context, ws *websocket.Conn) error { return h.stream(ctx, ws, v) })
}

// serveViewer counts a viewer against its address's limit, and streams to it until it leaves.
func (h *liveHandlers) serveViewer(
	w http.ResponseWriter, r *http.Request, stream func(context.Context, *websocket.Conn) error,
) error {
	removeViewer, err := h.quota.AddViewer(r.Context())
	if err != nil {
		return err
	}
	err = h.sockets.upgrade(w, r, func(ctx context.Context, ws *websocket.Conn) {
		defer removeViewer()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			defer cancel()
			ws.SetReadLimit(1)
			_, _, _ = ws.ReadMessage() // a viewer sends nothing, so this returns when it leaves
		}()
		_ = stream(ctx, ws) // the page connects again, or reloads to show what went wrong
	})
	if err != nil {
		removeViewer()
	}
	return err
}

// stream sends what the page lacks, and then each change, until the run ends.
func (h *liveHandlers) stream(ctx context.Context, ws *websocket.Conn, v viewer) error {
	run := v.run
	follower := h.hub.FollowEvents(run.ID)
	defer follower.Stop()
	shown, after, err := h.rebuildPage(ctx, v)
	if err != nil {
		return err
	}
	add := func(e repro.Event) error {
		after = e.Seq
		return shown.Add(e)
	}
	tick, ping := time.Tick(views.LiveInterval), time.Tick(pingInterval)
	for {
		if events, complete := follower.Since(after); complete {
			for _, e := range events {
				err = errors.Join(err, add(e))
			}
		} else {
			run, err = h.store.Run(ctx, run.ID)
			if err != nil {
				return err
			}
			run = h.loader.describe(run, nil)
			_, err = h.store.Events(ctx, run.ID, after, add, liveEvidence...)
		}
		if err == nil {
			err = sendChanges(ctx, ws, shown, run)
		}
		if err != nil || run.State.Ended() {
			return err
		}
		select {
		case <-follower.Changed:
		case <-tick:
		case <-ping:
			// A broken connection also fails the read in follow, which ends ctx.
			_ = ws.WriteControl(websocket.PingMessage, nil, time.Now().Add(viewerWriteTime))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// errCaughtUp stops the reading of events at the last one that a page holds.
var errCaughtUp = errors.New("caught up")

// rebuildPage works out what the viewer's page holds, and returns the last event in it.
func (h *liveHandlers) rebuildPage(ctx context.Context, v viewer) (*views.Live, int64, error) {
	release, err := h.loader.reserveMemory(ctx, v.address, liveEvidence, v.run)
	if err != nil {
		return nil, 0, err
	}
	defer release()
	code, err := h.store.Repro(ctx, v.report)
	if err != nil {
		return nil, 0, err
	}
	record := &repro.Record{Repro: code, Values: v.report.Values}
	last, err := h.store.Events(ctx, v.run.ID, 0, func(e repro.Event) error {
		if e.Seq > v.after {
			return errCaughtUp
		}
		return record.Add(e)
	}, liveEvidence...)
	if err != nil && err != errCaughtUp {
		return nil, 0, err
	}
	p := views.ReportPage{Report: v.report, Run: h.loader.describe(v.run, record), Record: record, Seq: last}
	return views.NewLive(p), last, nil
}

func sendChanges(ctx context.Context, ws *websocket.Conn, shown *views.Live, run store.Run) error {
	message, err := shown.Message(ctx, run)
	if err != nil || message == nil {
		return err
	}
	ws.SetWriteDeadline(time.Now().Add(viewerWriteTime))
	return ws.WriteMessage(websocket.TextMessage, message)
}
