package web

import (
	"errors"
	"maps"
	"net/http"
	"net/url"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/draft"
	"gpurepro/web/internal/picker"
	"gpurepro/web/internal/views"
)

// pickEvidence is what the picker offers: lines and peaks.
var pickEvidence = []repro.EventKind{repro.OutputEvent, repro.SnapshotEvent}

// findPickable finds the run that the address names, if the caller may pick from it.
func (h *editorHandlers) findPickable(r *http.Request) (store.Report, store.Run, error) {
	report, run, err := h.loader.findRun(r)
	if caller := callerOf(r); err == nil && !caller.MayPickSymptom(report) {
		err = caller.Forbid("only a member or the report's author may pick its symptom; anyone may fork it")
	}
	return report, run, err
}

// pickPage shows the picker alone, usually for one line of the log.
func (h *editorHandlers) pickPage(w http.ResponseWriter, r *http.Request) error {
	return h.renderPicker(w, r, nil, nil)
}

// renderPicker shows the default choices, or else those that were posted and the reason for their refusal.
func (h *editorHandlers) renderPicker(
	w http.ResponseWriter, r *http.Request, posted url.Values, problem *repro.Problem,
) error {
	report, run, err := h.findPickable(r)
	if err != nil {
		return err
	}
	var html []byte
	err = h.loader.withEvidence(r.Context(), run, pickEvidence, func(record *repro.Record, _ int64) error {
		p := views.PickPage{Only: r.URL.Query().Get("only"), Problem: problem, ByMemory: posted.Has("peak")}
		p.ReportPage = views.ReportPage{Page: page(r, report.Title), Report: report, Run: run, Record: record}
		p.Offer, err = picker.New(record, p.Only)
		switch {
		case !picker.Applies(record.Repro, run.Verdict) || p.Empty():
			return refuse(http.StatusBadRequest, "there is nothing to pick, which takes a finished run "+
				"of a repro with no symptom; fork the report to change its manifest")
		case err != nil:
			return err
		case posted != nil && !p.ByMemory:
			p.Form.Del("ending") // A browser leaves out the boxes that are not ticked.
			p.Form.Del("loose")
		}
		maps.Copy(p.Form, posted)
		html, err = renderBytes(r, views.Pick(p))
		return err
	})
	if err != nil {
		return err
	}
	if problem != nil {
		return send(w, http.StatusBadRequest, htmlType, html)
	}
	return send(w, http.StatusOK, htmlType, html)
}

// pick runs a report again, as a new one that has the symptom.
func (h *editorHandlers) pick(w http.ResponseWriter, r *http.Request) error {
	report, run, err := h.findPickable(r)
	if err != nil {
		return err
	}
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	if form.Has("edit") { // The editor keeps a draft for each address, so it gets one of its own.
		query := picker.Essential(form)
		query.Set("from", report.ID)
		query.Set("run", run.ID)
		query.Del("edit")
		query.Del(views.OnceFieldName)
		return redirect(w, r, "/new?"+query.Encode())
	}
	return actsOnce(h.replies, func(w http.ResponseWriter, r *http.Request) error {
		return h.submitPick(w, r, report, run)
	})(w, r)
}

func (h *editorHandlers) submitPick(w http.ResponseWriter, r *http.Request, report store.Report, run store.Run) error {
	form := r.PostForm
	var d draft.Draft
	err := h.loader.withEvidence(r.Context(), run, pickEvidence, func(record *repro.Record, _ int64) error {
		d = forkOf(report, record.Repro)
		return applyPick(&d, record, form)
	})
	if problem, refused := errors.AsType[*repro.Problem](err); refused {
		return h.renderPicker(w, r, form, problem)
	} else if err != nil {
		return err
	}
	var receipt store.Receipt
	code, values, err := d.Admit(h.limits)
	if err == nil {
		fork := actions.NewReport{Repro: code, Values: values, ForkedFrom: report.ID, Unlisted: report.Unlisted}
		receipt, err = h.actions.Submit(r.Context(), callerOf(r), fork)
	}
	if err != nil {
		return h.renderEditor(w, r, views.EditorPage{Draft: d}, err)
	}
	return h.cookies.showNewReport(w, r, receipt)
}

// applyPick changes the draft's manifest even if that makes it invalid, so that the editor can show it.
func applyPick(d *draft.Draft, record *repro.Record, form url.Values) error {
	manifest, err := picker.Apply(record, form)
	if manifest != nil {
		d.Files[d.Index(repro.ManifestName)].Content = manifest
	}
	return err
}
