package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"gpurepro/internal/sweep"
	"gpurepro/store"
)

type sweepJSON struct {
	sweep.Result
	Report  string    `json:"report"`
	Agent   string    `json:"agent,omitempty"`
	Created time.Time `json:"created"`
	Ended   time.Time `json:"ended,omitzero"`
}

func (h *apiHandlers) sweepJSON(s store.Sweep) sweepJSON {
	s = h.loader.describeSweep(s, h.baseURL)
	return sweepJSON{Result: s.Result, Report: s.ReportID, Agent: s.AgentID, Created: s.Created, Ended: s.Ended}
}

// sweepsJSON gives a report's sweeps, oldest first.
func (h *apiHandlers) sweepsJSON(ctx context.Context, reportID string) ([]sweepJSON, error) {
	stored, err := h.store.Sweeps(ctx, reportID)
	all := make([]sweepJSON, 0, len(stored))
	for _, s := range slices.Backward(stored) {
		all = append(all, h.sweepJSON(s))
	}
	return all, err
}

func (h *apiHandlers) createSweep(w http.ResponseWriter, r *http.Request) error {
	var request sweep.Request
	if err := readJSON(w, r, smallBody, &request); err != nil {
		return err
	}
	created, err := h.actions.Sweep(r.Context(), callerOf(r), r.PathValue("report"), request)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, h.sweepJSON(created))
}

func (h *apiHandlers) sweep(w http.ResponseWriter, r *http.Request) error {
	var found store.Sweep
	id := r.PathValue("sweep")
	err := h.waitForEnd(r, id, func() (ended bool, err error) {
		found, err = h.store.Sweep(r.Context(), id)
		return found.State.Ended(), err
	})
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, h.sweepJSON(found))
}

func (h *apiHandlers) cancelSweep(w http.ResponseWriter, r *http.Request) error {
	cancelled, err := h.actions.CancelSweep(r.Context(), callerOf(r), r.PathValue("sweep"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, h.sweepJSON(cancelled))
}
