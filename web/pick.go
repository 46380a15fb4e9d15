package web

import (
	"net/http"
	"net/url"
	"strings"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/views"
)

// pickedSymptom reads the picker's form. The symptom is checked later, as part of the manifest.
func pickedSymptom(form url.Values) (s repro.Symptom) {
	for _, field := range []string{"line", "ending"} {
		switch key, value, _ := strings.Cut(form.Get(field), ":"); key {
		case "output":
			s.Output = value
		case "build_error":
			return repro.Symptom{BuildError: value}
		case "exit":
			s.Exit = value
		case "signal":
			s.Signal = value
		case "hang":
			s.Hang = true
		}
	}
	return s
}

// pick runs a report again, as a new one that has the symptom.
func (h *editorHandlers) pick(w http.ResponseWriter, r *http.Request) error {
	report, err := h.loader.findReport(r)
	if err != nil {
		return err
	}
	caller := callerOf(r)
	if !caller.MayPickSymptom(report) {
		return caller.Forbid("only a member or the report's author may pick its symptom; anyone may fork it")
	}
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	symptom := pickedSymptom(form)
	if len(symptom.Describe()) == 0 {
		return refuse(http.StatusBadRequest, "nothing was picked; go back and pick a line, an ending or both")
	}
	d, err := h.fork(r, report, symptom)
	if err != nil {
		return err
	}
	var receipt store.Receipt
	code, values, err := d.Admit(h.limits)
	if err == nil {
		fork := actions.NewReport{Repro: code, Values: values, ForkedFrom: report.ID}
		receipt, err = h.actions.Submit(r.Context(), caller, fork)
	}
	if err != nil {
		return h.renderEditor(w, r, views.EditorPage{Draft: d}, err)
	}
	return h.cookies.showNewReport(w, r, receipt)
}
