package web

import (
	"context"
	"net/http"

	"gpurepro/internal/fork"
	"gpurepro/store"
	"gpurepro/web/internal/views"
)

type forkJSON struct {
	*fork.Result
	Report      string `json:"report"`
	URL         string `json:"url"`
	Original    string `json:"original"`
	Patch       string `json:"patch,omitempty"`
	ConfirmedBy string `json:"confirmed_by,omitempty"`
}

// forkJSON is nil for a report that is no fork.
func (h *apiHandlers) forkJSON(report store.Report) *forkJSON {
	if report.Fork == nil {
		return nil
	}
	reply := &forkJSON{
		Result: report.Fork, Report: report.ID, URL: h.baseURL + "/r/" + report.ID,
		Original: report.Original, ConfirmedBy: report.ConfirmedBy,
	}
	if report.Change.IsTestable() {
		reply.Patch = h.baseURL + views.PatchPath(report.ID)
	}
	return reply
}

func (h *apiHandlers) forksJSON(ctx context.Context, reportID string) ([]*forkJSON, error) {
	entries, err := h.store.Forks(ctx, reportID)
	all := make([]*forkJSON, 0, len(entries))
	for _, e := range entries {
		all = append(all, h.forkJSON(e.Report))
	}
	return all, err
}

func (h *apiHandlers) fork(w http.ResponseWriter, r *http.Request) error {
	var report store.Report
	id := r.PathValue("report")
	err := h.waitForEnd(r, id, func() (ended bool, err error) {
		report, err = h.store.Report(r.Context(), id)
		return report.Fork == nil || report.Fork.Outcome != fork.Testing, err
	})
	if err != nil {
		return err
	}
	if report.Fork == nil {
		return refuse(http.StatusNotFound, "this report is no fork of another")
	}
	return writeJSON(w, http.StatusOK, h.forkJSON(report))
}

func (h *apiHandlers) confirmFix(w http.ResponseWriter, r *http.Request) error {
	given := struct{ Confirmed bool }{Confirmed: true}
	if err := readJSON(w, r, smallBody, &given); err != nil {
		return err
	}
	err := h.actions.ConfirmFix(r.Context(), callerOf(r), r.PathValue("report"), r.PathValue("fork"), given.Confirmed)
	if err != nil {
		return err
	}
	return h.report(w, r)
}
