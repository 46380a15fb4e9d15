package web

import (
	"errors"
	"net/http"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/views"
)

// sweepFormHandlers starts and cancels sweeps from pages.
type sweepFormHandlers struct {
	store    *store.Store
	actions  *actions.Service
	loader   *loader
	failures failures
}

func (h *sweepFormHandlers) page(w http.ResponseWriter, r *http.Request) error {
	form, err := h.newForm(r)
	if err != nil {
		return err
	}
	return render(w, r, http.StatusOK, views.NewSweep(form))
}

func (h *sweepFormHandlers) newForm(r *http.Request) (views.SweepForm, error) {
	report, run, err := h.loader.findRun(r)
	if err != nil {
		return views.SweepForm{}, err
	}
	code, err := h.store.Repro(r.Context(), report)
	if err != nil {
		return views.SweepForm{}, err
	}
	options := sweep.Options(code, report.Values, run.Machine)
	return views.SweepForm{Page: page(r, "Which versions?"), Report: report, Options: options}, nil
}

func (h *sweepFormHandlers) start(w http.ResponseWriter, r *http.Request) error {
	fields, err := readForm(w, r)
	if err != nil {
		return err
	}
	form, err := h.newForm(r)
	if err != nil {
		return err
	}
	form.Fill(fields)
	var started store.Sweep
	request, err := form.Request()
	if err == nil {
		started, err = h.actions.Sweep(r.Context(), callerOf(r), form.Report.ID, request)
	}
	if err != nil {
		return h.showRefusal(w, r, form, err)
	}
	sweeps, err := h.loader.sweeps(r.Context(), form.Report)
	if err != nil {
		return err
	}
	if len(sweeps) > 0 && sweeps[0].ID == started.ID {
		return redirect(w, r, "/r/"+form.Report.ID)
	}
	return redirect(w, r, views.SweepPath(started)) // The report goes on leading with the answer that it has.
}

func (h *sweepFormHandlers) showRefusal(w http.ResponseWriter, r *http.Request, form views.SweepForm, err error) error {
	status, message := h.failures.explain(r, err)
	problem, _ := errors.AsType[*repro.Problem](err)
	form.Refuse(message, problem)
	return render(w, r, status, views.NewSweep(form))
}

// cancel shows a sweep that has ended meanwhile as it ended, since nothing is left to do.
func (h *sweepFormHandlers) cancel(w http.ResponseWriter, r *http.Request) error {
	found, err := h.loader.findSweep(r, r.PathValue("sweep"))
	if err != nil {
		return err
	}
	_, err = h.actions.CancelSweep(r.Context(), callerOf(r), found.ID)
	if err != nil && !errors.Is(err, store.ErrConflict) {
		return err
	}
	return redirect(w, r, views.SweepPath(found.Sweep))
}
