package web

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/gorilla/websocket"

	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/dispatch"
	"gpurepro/web/internal/views"
)

// agentHandlers serves the pages about agents, and what agents themselves ask for.
type agentHandlers struct {
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	actions    *actions.Service
	sockets    sockets
	failures   failures
	baseURL    string
	downloads  map[string]string // paths, by file name
}

// listAgents gives each agent that the caller is shown, with its seats if it is connected.
func listAgents(r *http.Request, db *store.Store, dispatcher *dispatch.Dispatcher) ([]views.Agent, error) {
	stored, err := db.Agents(r.Context())
	stored = slices.DeleteFunc(stored, func(a store.Agent) bool { return !callerOf(r).MayList(a) })
	online := dispatcher.Online()
	agents := make([]views.Agent, len(stored))
	for i, agent := range stored {
		agents[i] = views.Agent{Agent: agent, Live: online[agent.ID]}
	}
	return agents, err
}

// link hands an agent's websocket to the dispatcher.
func (h *agentHandlers) link(w http.ResponseWriter, r *http.Request) error {
	agent, err := h.store.AgentWithToken(r.Context(), bearer(r))
	if errors.Is(err, store.ErrNotFound) {
		return refuse(http.StatusUnauthorized,
			"this is not an agent's token, or it was revoked; register the machine at %s/agents", h.baseURL)
	}
	if err != nil {
		return err
	}
	return h.sockets.upgrade(w, r, func(ctx context.Context, ws *websocket.Conn) { h.dispatcher.Serve(ctx, ws, agent) })
}

func (h *agentHandlers) download(w http.ResponseWriter, r *http.Request) error {
	path, ok := h.downloads[r.PathValue("program")]
	if !ok {
		return notFound(w, r)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeFile(w, r, path)
	return nil
}
