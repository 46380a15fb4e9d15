package web

import (
	"errors"
	"net/http"
	"time"

	"gpurepro/store"
	"gpurepro/web/internal/views"
)

func (h *apiHandlers) shrink(w http.ResponseWriter, r *http.Request) error {
	var given struct {
		Time string `json:"time"`
	}
	if err := readJSON(w, r, smallBody, &given); err != nil {
		return err
	}
	limit, err := time.ParseDuration(given.Time)
	if given.Time != "" && (err != nil || limit < time.Second) {
		return refuse(http.StatusBadRequest, `time must be a second or more, as in "10m", not %.40q`, given.Time)
	}
	run, err := h.actions.Shrink(r.Context(), callerOf(r), r.PathValue("run"), limit)
	if err != nil {
		return err
	}
	reply, err := h.runJSON(r.Context(), run)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, reply)
}

// shrink leads a second press of the button to the search that the first began.
func (h *buttonHandlers) shrink(w http.ResponseWriter, r *http.Request) error {
	_, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	search, err := h.actions.Shrink(r.Context(), callerOf(r), run.ID, 0)
	if underWay := errors.Is(err, store.ErrConflict) && search.ID != ""; err != nil && !underWay {
		return err
	}
	return redirect(w, r, views.PinnedPath(search))
}

// addShrinking gives a report's page its smaller reports, and its original if it has one.
func (h *reportHandlers) addShrinking(r *http.Request, p *views.ReportPage) (err error) {
	p.Shrinking.MayStart = callerOf(r).MayShrink()
	p.Shrinking.Smaller, err = h.store.SmallerReports(r.Context(), p.Report.ID)
	if err == nil && len(p.Shrinking.Smaller) > 0 {
		p.Shrinking.Fix, err = h.store.FixOfSmaller(r.Context(), p.Report.ID)
	}
	if err != nil || p.Report.ShrunkFrom == "" {
		return err
	}
	original, err := h.store.Report(r.Context(), p.Report.ShrunkFrom)
	if errors.Is(err, store.ErrRemoved) {
		return nil
	}
	if err == nil {
		p.Shrinking.Original, err = h.store.Repro(r.Context(), original)
	}
	return err
}
