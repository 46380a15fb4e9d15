package web

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"gpurepro/web/internal/share"
	"gpurepro/web/internal/summary"
	"gpurepro/web/internal/views"
)

func (h *reportHandlers) sweepPage(w http.ResponseWriter, r *http.Request) error {
	found, err := h.loader.findSweep(r, r.PathValue("sweep"))
	if err != nil {
		return err
	}
	report, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	p := views.SweepPage{
		Page: page(r, report.Title), Report: report, Sweep: found, MayCancel: callerOf(r).MayCancel(report),
	}
	links := views.Links{
		Base: h.baseURL, Report: report, Run: run, Sweep: summary.Answering(found), Path: views.SweepPath(found.Sweep),
	}
	p.Head = views.PreviewTags(links, share.SweepDescription(found))
	return render(w, r, http.StatusOK, views.Sweep(p))
}

// followSweep serves the websocket of a page that shows a sweep under way.
func (h *liveHandlers) followSweep(w http.ResponseWriter, r *http.Request) error {
	found, err := h.loader.findSweep(r, r.PathValue("sweep"))
	if err != nil {
		return err
	}
	return h.serveViewer(w, r, func(ctx context.Context, ws *websocket.Conn) error {
		return h.streamSweep(ctx, ws, found.ID)
	})
}

// streamSweep sends the sweep whole whenever it has changed, until it ends.
func (h *liveHandlers) streamSweep(ctx context.Context, ws *websocket.Conn, id string) error {
	follower := h.hub.FollowState(id)
	defer follower.Stop()
	tick, ping := time.Tick(views.LiveInterval), time.Tick(pingInterval)
	var sent []byte
	for stale := true; ; {
		if stale {
			message, ended, err := h.sweepMessage(ctx, id)
			if err == nil && !bytes.Equal(message, sent) {
				ws.SetWriteDeadline(time.Now().Add(viewerWriteTime))
				err = ws.WriteMessage(websocket.TextMessage, message)
			}
			if err != nil || ended {
				return err
			}
			sent = message
			<-tick // Changes that come close together go out as one.
		}
		select {
		case <-follower.Changed:
			stale = true
		case <-ping:
			stale = false
			_ = ws.WriteControl(websocket.PingMessage, nil, time.Now().Add(viewerWriteTime))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (h *liveHandlers) sweepMessage(ctx context.Context, id string) (message []byte, ended bool, err error) {
	stored, err := h.store.Sweep(ctx, id)
	if err != nil {
		return nil, false, err
	}
	current, err := h.loader.completeSweep(ctx, stored)
	if err != nil {
		return nil, false, err
	}
	message, err = views.SweepMessage(ctx, current)
	return message, current.State.Ended(), err
}
