package web

import (
	"encoding/json"
	"io"
	"net/http"

	"github.com/a-h/templ"

	"gpurepro/repro"
	"gpurepro/web/internal/views"
)

func (h *reportHandlers) lockPage(w http.ResponseWriter, r *http.Request) error {
	html, err := h.renderRun(r, nil, func(p views.ReportPage) (templ.Component, error) {
		var err error
		p.Locks, err = h.store.Locks(r.Context(), p.Report.ID)
		return views.Lock(p), err
	})
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, htmlType, html)
}

func (h *reportHandlers) locks(w http.ResponseWriter, r *http.Request) error {
	return h.export(w, r, jsonType, repro.OutlineEvent, func(to io.Writer, record *repro.Record) error {
		return json.NewEncoder(to).Encode(locksJSON(record.Locks()))
	})
}

func (h *reportHandlers) reportsLocks(w http.ResponseWriter, r *http.Request) error {
	report, err := h.loader.findReport(r)
	if err != nil {
		return err
	}
	locks, err := h.store.Locks(r.Context(), report.ID)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, locksJSON(locks))
}

func locksJSON(locks []repro.Lock) any {
	return map[string]any{"locks": append([]repro.Lock{}, locks...)}
}
