package web

import (
	"net/http"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/dispatch"
	"gpurepro/web/internal/live"
	"gpurepro/web/internal/quota"
)

// apiHandlers serves the JSON API, which openapi.json describes.
type apiHandlers struct {
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	actions    *actions.Service
	loader     *loader
	hub        *live.Hub
	quota      *quota.Limiter
	stopping   <-chan struct{} // closed when the server stops
	baseURL    string
	limits     repro.Limits
}

func (h *apiHandlers) invite(w http.ResponseWriter, r *http.Request) error {
	var given struct{ Name string }
	if err := readJSON(w, r, smallBody, &given); err != nil {
		return err
	}
	secret, err := h.actions.Invite(r.Context(), callerOf(r), given.Name)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, map[string]string{"url": invitationURL(h.baseURL, secret)})
}
