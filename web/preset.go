package web

import (
	"errors"
	"net/http"

	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/views"
)

func findPreset(name string) (presets.Preset, error) {
	preset, err := presets.Named(name)
	if err != nil {
		err = refuse(http.StatusNotFound, "%s", err)
	}
	return preset, err
}

func (h *browseHandlers) presetCard(r *http.Request, preset presets.Preset) (views.Preset, error) {
	standings, err := h.store.PresetStandings(r.Context(), preset.Hash)
	fitting := h.dispatcher.Setups(store.Report{
		Preset: preset.Name, Hash: preset.Hash, Needs: preset.Needs, Features: preset.Features(),
	})
	return views.Preset{Preset: preset, Standings: standings, Runnable: len(fitting) > 0}, err
}

func (h *browseHandlers) presetPage(w http.ResponseWriter, r *http.Request) error {
	preset, err := findPreset(r.PathValue("preset"))
	if err != nil {
		return err
	}
	return h.renderPreset(w, r, http.StatusOK, preset, views.PresetForm{})
}

func (h *browseHandlers) renderPreset(
	w http.ResponseWriter, r *http.Request, status int, preset presets.Preset, form views.PresetForm,
) error {
	card, err := h.presetCard(r, preset)
	if err != nil {
		return err
	}
	return render(w, r, status, views.PresetPage(page(r, preset.Title), card, form))
}

func (h *browseHandlers) submitPreset(w http.ResponseWriter, r *http.Request) error {
	preset, err := findPreset(r.PathValue("preset"))
	if err != nil {
		return err
	}
	fields, err := readForm(w, r)
	if err != nil {
		return err
	}
	form := views.PresetForm{Typed: repro.Values{}}
	for name := range fields {
		form.Typed[name] = fields.Get(name)
	}
	report := actions.NewReport{Repro: preset.Repro, Values: form.Typed}
	receipt, err := h.actions.Submit(r.Context(), callerOf(r), report)
	if err == nil {
		return h.cookies.showNewReport(w, r, receipt)
	}
	status, message := h.failures.explain(r, err)
	form.Problem = message
	if problem, ok := errors.AsType[*repro.Problem](err); ok {
		form.Wrong = problem.Key
	}
	return h.renderPreset(w, r, status, preset, form)
}
