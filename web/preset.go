package web

import (
	"bytes"
	"errors"
	"maps"
	"net/http"

	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
	"gpurepro/web/internal/views"
)

func findPreset(name string) (presets.Preset, error) {
	preset, err := presets.Named(name)
	if err != nil {
		err = refuse(http.StatusNotFound, "%s", err)
	}
	return preset, err
}

// presetName is empty unless the code is a preset to the letter. Other prose needs a review too.
func presetName(code *repro.Repro) string {
	if preset, ok := presets.WithHash(code.Hash); ok && maps.EqualFunc(preset.Files, code.Files, bytes.Equal) {
		return preset.Name
	}
	return ""
}

func (s *Server) presetCard(r *http.Request, preset presets.Preset) (views.Preset, error) {
	standings, err := s.store.PresetStandings(r.Context(), preset.Hash)
	fitting := s.dispatcher.Configurations(store.Report{
		Preset: preset.Name, Hash: preset.Hash, Needs: preset.Needs, Features: preset.Features(),
	})
	return views.Preset{Preset: preset, Standings: standings, Runnable: len(fitting) > 0}, err
}

func (s *Server) presetPage(w http.ResponseWriter, r *http.Request) error {
	preset, err := findPreset(r.PathValue("preset"))
	if err != nil {
		return err
	}
	return s.renderPreset(w, r, http.StatusOK, preset, views.PresetForm{})
}

func (s *Server) renderPreset(w http.ResponseWriter, r *http.Request, status int, preset presets.Preset, form views.PresetForm) error {
	card, err := s.presetCard(r, preset)
	if err != nil {
		return err
	}
	return render(w, r, status, views.PresetPage(page(r, preset.Title), card, form))
}

func (s *Server) submitPreset(w http.ResponseWriter, r *http.Request) error {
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
	receipt, err := s.submit(w, r, store.Submission{Repro: preset.Repro}, form.Typed)
	if err == nil {
		return s.showNew(w, r, receipt)
	}
	status, message := s.explain(r, err)
	form.Problem = message
	if problem, ok := errors.AsType[*repro.Problem](err); ok {
		form.Wrong = problem.Key
	}
	return s.renderPreset(w, r, status, preset, form)
}
