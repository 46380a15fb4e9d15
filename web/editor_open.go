package web

import (
	"errors"
	"net/http"
	"slices"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/draft"
	"gpurepro/web/internal/picker"
	"gpurepro/web/internal/source"
	"gpurepro/web/internal/starter"
	"gpurepro/web/internal/views"
)

// page opens the editor on what the query names. A run's evidence waits its own turn to be loaded,
// so it is read before the page joins the queue.
func (h *editorHandlers) page(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	p := views.EditorPage{Fresh: true}
	fromRun := query.Has("from") && (query.Has("run") || picker.Picked(query))
	var refused error
	if fromRun {
		refused = h.openRun(r, &p)
		if _, isProblem := errors.AsType[*repro.Problem](refused); refused != nil && !isProblem {
			return refused
		}
	}
	return h.loader.queued(func(w http.ResponseWriter, r *http.Request) (err error) {
		if !fromRun {
			p.Draft, err = h.openDraft(r)
		}
		if err != nil {
			return err
		}
		if query.Has("add") && refused == nil {
			p.Added, refused = p.AddCase(repro.Role(query.Get("add")))
		}
		return h.renderEditor(w, r, p, refused)
	})(w, r)
}

// openRun forks a run's report with the symptom that the query picks, or else opens it at the run's fault.
func (h *editorHandlers) openRun(r *http.Request, p *views.EditorPage) error {
	query := r.URL.Query()
	r.SetPathValue("report", query.Get("from"))
	report, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	output := []repro.EventKind{repro.OutputEvent}
	return h.loader.withEvidence(r.Context(), run, output, func(record *repro.Record, _ int64) error {
		p.Draft = forkOf(report, record.Repro)
		if picker.Picked(query) {
			return applyPick(&p.Draft, record, query)
		}
		if fault, found := source.FirstFault(record); found {
			p.Fault = &views.Fault{Message: fault, Run: run}
		}
		return nil
	})
}

func (h *editorHandlers) openDraft(r *http.Request) (d draft.Draft, err error) {
	switch query := r.URL.Query(); {
	case query.Has("from"):
		report, err := h.store.Report(r.Context(), query.Get("from"))
		if err != nil {
			return d, err
		}
		code, err := h.store.Repro(r.Context(), report)
		if err != nil {
			return d, err
		}
		return forkOf(report, code), nil
	case query.Has("preset"):
		preset, err := findPreset(query.Get("preset"))
		if err != nil {
			return d, err
		}
		return draft.From(preset.Files), nil
	case query.Has("starter"):
		i := slices.IndexFunc(starter.All, func(s starter.Starter) bool { return s.Name == query.Get("starter") })
		if i < 0 {
			return d, refuse(http.StatusNotFound, "there is no starter %.40q", query.Get("starter"))
		}
		files, err := starter.All[i].Files()
		return draft.From(files), err
	}
	return d, nil
}

func forkOf(report store.Report, code *repro.Repro) draft.Draft {
	d := draft.Fork(code, report.Values)
	d.Parent, d.Unlisted = report.ID, report.Unlisted
	return d
}
