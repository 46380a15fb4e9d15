package web

import (
	"context"
	"net/http"

	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/views"
)

// forking reads all that a report's page says of forks and drafts.
func (h *reportHandlers) forking(
	ctx context.Context, report store.Report, viewer actions.Caller,
) (views.Forking, error) {
	forks, err := h.loader.forks(ctx, report)
	if err != nil {
		return views.Forking{}, err
	}
	successor, err := h.store.Successor(ctx, report.ID)
	return views.Forking{Forks: forks, Successor: successor, Viewer: viewer}, err
}

func (h *reportHandlers) patch(w http.ResponseWriter, r *http.Request) error {
	report, err := h.loader.findReport(r)
	if err != nil {
		return err
	}
	found, err := h.loader.fork(r.Context(), report)
	switch {
	case err != nil:
		return err
	case found == nil:
		return refuse(http.StatusNotFound, "this report is no fork of another, so it has no patch")
	case len(found.Diff) == 0:
		return refuse(http.StatusNotFound, "this fork has the same files as its original, so it has no patch")
	}
	return send(w, http.StatusOK, "text/plain; charset=utf-8", []byte(found.Diff.Patch()))
}

// confirmFix is below the original's address, since only there does a browser send its author's cookie.
func (h *buttonHandlers) confirmFix(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	originalID, confirmed := r.PathValue("report"), form.Get("confirmed") != "false"
	if err := h.actions.ConfirmFix(r.Context(), callerOf(r), originalID, r.PathValue("fork"), confirmed); err != nil {
		return err
	}
	return redirect(w, r, "/r/"+originalID)
}
