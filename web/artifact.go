package web

import (
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"

	"gpurepro/repro"
	"gpurepro/web/internal/views"
)

func (h *reportHandlers) artifacts(w http.ResponseWriter, r *http.Request) error {
	type artifactJSON struct {
		Case string `json:"case"`
		Step int    `json:"step"`
		Name string `json:"name"`
		Size int64  `json:"size"`
		URL  string `json:"url"`
	}
	_, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	all := []artifactJSON{}
	err = h.loader.withEvidence(r.Context(), run, nil, func(record *repro.Record, _ int64) error {
		for _, kept := range record.KeptFiles(record.Progress(run.Result)) {
			for _, a := range kept.Artifacts {
				all = append(all, artifactJSON{
					Case: kept.Case, Step: kept.Step.Number, Name: a.Name, Size: int64(a.Size),
					URL: h.baseURL + views.ArtifactPath(run.ID, kept.Step.Number, a.Name),
				})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string]any{"artifacts": all})
}

// artifact serves a file as text or as bytes, never as something that a browser would run.
func (h *reportHandlers) artifact(w http.ResponseWriter, r *http.Request) error {
	_, run, err := h.loader.findRun(r)
	if err != nil {
		return err
	}
	name := r.URL.Query().Get("name")
	number, _ := strconv.Atoi(r.URL.Query().Get("step"))
	named := func(a repro.Artifact) bool { return a.Name == name }
	var content []byte
	kinds := []repro.EventKind{repro.ArtifactEvent}
	err = h.loader.withEvidence(r.Context(), run, kinds, func(record *repro.Record, _ int64) error {
		step := record.Step(number)
		if step == nil || step.End == nil || !slices.ContainsFunc(step.End.Artifacts, named) {
			return refuse(http.StatusNotFound, "step %d of this run has no artifact %.80q", number, name)
		}
		content = step.Content(name)
		return nil
	})
	if err != nil {
		return err
	}
	contentType, disposition := "application/octet-stream", "attachment"
	if repro.IsText(content) {
		contentType, disposition = textType, "inline"
	}
	parameters := map[string]string{"filename": path.Base(name)}
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, parameters))
	return send(w, http.StatusOK, contentType, content)
}
