package web

import (
	"net/http"

	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/views"
)

// buttonHandlers serves the buttons on a report's page.
type buttonHandlers struct {
	actions *actions.Service
	loader  *loader
	cookies cookies
}

func (h *buttonHandlers) rerun(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	target := actions.Target{Everywhere: form.Has("everywhere"), Mine: form.Has("mine")}
	queued, err := h.actions.Rerun(r.Context(), callerOf(r), r.PathValue("report"), target)
	switch {
	case err != nil:
		return err
	case queued.Receipt != store.Receipt{}:
		return h.cookies.showNewReport(w, r, queued.Receipt)
	case queued.RunToken != "":
		h.cookies.set(w, runsCookie, queued.RunToken, "/r/"+queued.Runs[0].ReportID, manageLifetime)
	}
	return redirect(w, r, views.PinnedPath(queued.Runs[0]))
}

func (h *buttonHandlers) watch(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	watched := form.Get("watched") == "true"
	if err := h.actions.Watch(r.Context(), callerOf(r), r.PathValue("report"), watched); err != nil {
		return err
	}
	return redirect(w, r, "/r/"+r.PathValue("report"))
}

func (h *buttonHandlers) deleteReport(_ http.ResponseWriter, r *http.Request) error {
	return h.actions.DeleteReport(r.Context(), callerOf(r), r.PathValue("report"))
}

func (h *buttonHandlers) cancel(w http.ResponseWriter, r *http.Request) error {
	_, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	cancelled, err := h.actions.Cancel(r.Context(), callerOf(r), run.ID)
	if err != nil {
		return err
	}
	return redirect(w, r, views.PinnedPath(cancelled))
}

func (h *buttonHandlers) diagnose(w http.ResponseWriter, r *http.Request) error {
	_, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	diagnosis, err := h.actions.Diagnose(r.Context(), callerOf(r), run.ID)
	if err != nil {
		return err
	}
	return redirect(w, r, views.PinnedPath(diagnosis))
}
