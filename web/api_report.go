package web

import (
	"net/http"

	"gpurepro/internal/usage"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
)

type presetJSON struct {
	Name   string        `json:"name"`
	Title  string        `json:"title"`
	Needs  []repro.Need  `json:"needs"`
	Params []repro.Param `json:"params"`
}

type reportJSON struct {
	ID          string       `json:"id"`
	URL         string       `json:"url"`
	Title       string       `json:"title"`
	Preset      string       `json:"preset,omitempty"`
	Hash        string       `json:"hash"`
	Values      repro.Values `json:"params"`
	Parent      string       `json:"parent,omitempty"`
	Approved    bool         `json:"approved"`
	InReview    bool         `json:"awaits_review"`
	Watched     bool         `json:"watched"`
	Unlisted    bool         `json:"unlisted"`
	Runs        []runJSON    `json:"runs"`
	Sweeps      []sweepJSON  `json:"sweeps"`
	PointOf     string       `json:"point_of,omitempty"`
	ShrunkFrom  string       `json:"shrunk_from,omitempty"`
	Fork        *forkJSON    `json:"fork,omitempty"`
	Forks       []*forkJSON  `json:"forks"`
	Draft       string       `json:"draft,omitempty"`
	Repeated    bool         `json:"repeated,omitempty"`
	ManageToken string       `json:"manage_token,omitempty"`
}

type sourceJSON struct {
	Preset string       `json:"preset,omitempty"`
	Files  repro.Files  `json:"files"`
	Values repro.Values `json:"params"`
}

func apiPresets(w http.ResponseWriter, _ *http.Request) error {
	var all []presetJSON
	for _, p := range presets.All() {
		all = append(all, presetJSON{Name: p.Name, Title: p.Title, Needs: p.Needs, Params: p.Params})
	}
	return writeJSON(w, http.StatusOK, map[string]any{"presets": all})
}

func maxReportBody(l repro.Limits) repro.Size { return maxJSONEscape*l.Bytes + smallBody }
func maxUploadBody(l repro.Limits) repro.Size { return maxJSONEscape*l.Bytes + usage.MaxBytes(l) }

func (h *apiHandlers) createReport(w http.ResponseWriter, r *http.Request) error {
	var given struct {
		sourceJSON
		Unlisted bool `json:"unlisted"`
	}
	if err := readJSON(w, r, maxReportBody(h.limits), &given); err != nil {
		return err
	}
	// The parent is in the query, which older servers ignore, where they would refuse an unknown field.
	report := actions.NewReport{Values: given.Values, Unlisted: given.Unlisted, ForkedFrom: r.URL.Query().Get("parent")}
	if report.ForkedFrom != "" {
		if _, err := h.store.Report(r.Context(), report.ForkedFrom); err != nil {
			return err
		}
	}
	var err error
	switch {
	case (given.Preset == "") == (given.Files == nil):
		err = refuse(http.StatusBadRequest, `give either "preset" or "files"`)
	case given.Files != nil:
		report.Repro, err = h.limits.Admit(given.Files)
	default:
		var preset presets.Preset
		preset, err = presets.Named(given.Preset)
		report.Repro = preset.Repro
	}
	if err != nil {
		return err
	}
	receipt, err := h.actions.Submit(r.Context(), callerOf(r), report)
	if err != nil {
		return err
	}
	return h.writeReport(w, r, http.StatusCreated, receipt)
}

func (h *apiHandlers) upload(w http.ResponseWriter, r *http.Request) error {
	saved, err := repro.ReadSaved(http.MaxBytesReader(w, r.Body, int64(maxUploadBody(h.limits))))
	if err != nil {
		return err
	}
	receipt, err := h.actions.Upload(r.Context(), callerOf(r), saved, r.URL.Query().Get("unlisted") == "true")
	if err != nil {
		return err
	}
	if receipt.Repeated {
		return h.writeReport(w, r, http.StatusOK, receipt)
	}
	return h.writeReport(w, r, http.StatusCreated, receipt)
}

func (h *apiHandlers) report(w http.ResponseWriter, r *http.Request) error {
	return h.writeReport(w, r, http.StatusOK, store.Receipt{ReportID: r.PathValue("report")})
}

func (h *apiHandlers) source(w http.ResponseWriter, r *http.Request) error {
	report, code, err := h.loader.findReportWithCode(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, sourceJSON{Preset: report.Preset, Files: code.Files, Values: report.Values})
}

func (h *apiHandlers) approve(w http.ResponseWriter, r *http.Request) error {
	var given struct{ Hash string }
	if err := readJSON(w, r, smallBody, &given); err != nil {
		return err
	}
	if err := h.actions.Approve(r.Context(), callerOf(r), r.PathValue("report"), given.Hash); err != nil {
		return err
	}
	return h.report(w, r)
}

func (h *apiHandlers) reject(w http.ResponseWriter, r *http.Request) error {
	if err := h.actions.Reject(r.Context(), callerOf(r), r.PathValue("report")); err != nil {
		return err
	}
	return h.report(w, r)
}

func (h *apiHandlers) watch(w http.ResponseWriter, r *http.Request) error {
	given := struct{ Watched bool }{Watched: true}
	if err := readJSON(w, r, smallBody, &given); err != nil {
		return err
	}
	if err := h.actions.Watch(r.Context(), callerOf(r), r.PathValue("report"), given.Watched); err != nil {
		return err
	}
	return h.report(w, r)
}

func (h *apiHandlers) writeReport(w http.ResponseWriter, r *http.Request, status int, receipt store.Receipt) error {
	report, err := h.store.Report(r.Context(), receipt.ReportID)
	if err != nil {
		return err
	}
	stored, err := h.store.AbridgedRuns(r.Context(), report.ID)
	if err != nil {
		return err
	}
	runs, err := h.runsJSON(r.Context(), stored)
	if err != nil {
		return err
	}
	sweeps, err := h.sweepsJSON(r.Context(), report.ID)
	if err != nil {
		return err
	}
	forks, err := h.forksJSON(r.Context(), report.ID)
	if err != nil {
		return err
	}
	return writeJSON(w, status, reportJSON{
		ID:          report.ID,
		URL:         h.baseURL + "/r/" + report.ID,
		Title:       report.Title,
		Preset:      report.Preset,
		Hash:        report.Hash,
		Values:      report.Values,
		Parent:      report.Parent,
		Approved:    report.Approved,
		InReview:    report.AwaitsReview,
		Watched:     report.Watched,
		Unlisted:    report.Unlisted,
		Runs:        runs,
		Sweeps:      sweeps,
		PointOf:     report.SweepID,
		ShrunkFrom:  report.ShrunkFrom,
		Fork:        h.forkJSON(report),
		Forks:       forks,
		Draft:       report.Draft,
		Repeated:    receipt.Repeated,
		ManageToken: receipt.ManageToken,
	})
}
