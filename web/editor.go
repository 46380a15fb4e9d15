package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"gpurepro/internal/propose"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/draft"
	"gpurepro/web/internal/starter"
	"gpurepro/web/internal/views"
)

// uploadSlack is how many times a repro's limit is read of a form. A browser shows no answer
// until it has sent everything, so an upload that is too large must be read to be refused.
const uploadSlack = 32

func (s *Server) editorPage(w http.ResponseWriter, r *http.Request) error {
	d, err := s.openDraft(r)
	if err != nil {
		return err
	}
	return s.renderEditor(w, r, views.EditorPage{Draft: d, Fresh: true}, nil)
}

func (s *Server) openDraft(r *http.Request) (d draft.Draft, err error) {
	switch query := r.URL.Query(); {
	case query.Has("from"):
		report, err := s.store.Report(r.Context(), query.Get("from"))
		if err != nil {
			return d, err
		}
		return s.fork(r, report, pickedSymptom(query))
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

// fork makes a draft of a report, with the symptom added if it has any condition.
func (s *Server) fork(r *http.Request, report store.Report, symptom repro.Symptom) (draft.Draft, error) {
	code, err := s.store.Repro(r.Context(), report)
	if err != nil {
		return draft.Draft{}, err
	}
	d := draft.Fork(code, report.Values)
	d.Parent = report.ID
	if manifest := &d.Files[d.Index(repro.ManifestName)]; len(symptom.Describe()) > 0 {
		manifest.Content, err = propose.WithSymptom(manifest.Content, symptom)
	}
	return d, err
}

// editorForm answers every button of the editor. Short of a new report, the answer is the draft again.
func (s *Server) editorForm(w http.ResponseWriter, r *http.Request) error {
	limits := s.config.Limits
	r.Body = http.MaxBytesReader(w, r.Body, uploadSlack*int64(limits.Bytes))
	parts, err := r.MultipartReader()
	if err != nil {
		return refuse(http.StatusBadRequest, "this form must be sent as multipart/form-data; programs can use POST /api/v1/reports")
	}
	form, err := draft.Read(parts, limits)
	p := views.EditorPage{Draft: form.Draft}
	if err != nil {
		return s.renderEditor(w, r, p, refuse(http.StatusRequestEntityTooLarge,
			"the form did not arrive whole, and a repro may have at most %d files and %s; this is what came, and your browser's Back button has the rest",
			limits.Files, limits.Bytes))
	}
	action := edit(&p, form.Action)
	if form.Refused != nil || !slices.Contains([]string{"check", "run", "run-as-is"}, action) {
		p.Inspect(limits, false)
		return s.renderEditor(w, r, p, form.Refused)
	}
	if p.Index(repro.ManifestName) < 0 && p.Fits(limits) {
		p.Inspect(limits, false)
		err := p.Propose()
		p.Proposed = err == nil
		return s.renderEditor(w, r, p, err)
	}
	code, values, err := p.Admit(limits)
	p.Inspect(limits, err != nil)
	if err != nil || action == "check" || action == "run" && len(p.PasteFlaws) > 0 {
		p.Checked = code
		return s.renderEditor(w, r, p, err)
	}
	receipt, err := s.submitDraft(w, r, code, values, p.Parent)
	if err != nil {
		return s.renderEditor(w, r, p, err)
	}
	return s.showNew(w, r, receipt)
}

// edit does what a button such as "remove:2" asks of the files, and returns its verb.
func edit(p *views.EditorPage, button string) string {
	verb, number, _ := strings.Cut(button, ":")
	if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(p.Files) {
		switch verb {
		case "remove":
			p.Files = slices.Delete(p.Files, i, i+1)
		case "repair":
			p.Files[i].Content, _ = p.Files[i].Repaired()
		}
	}
	p.Tidy()
	p.Adding = verb == "add"
	return verb
}

func (s *Server) submitDraft(w http.ResponseWriter, r *http.Request, code *repro.Repro, values repro.Values, parentID string) (store.Receipt, error) {
	submission := store.Submission{Repro: code}
	// The new report links to its parent, which must not give away an unlisted one.
	if parent, err := s.store.Report(r.Context(), parentID); err == nil && parent.Approved {
		submission.Parent = parent.ID
	}
	return s.submit(w, r, submission, values)
}

// renderEditor shows the draft, with the reason why it was refused, if it was.
func (s *Server) renderEditor(w http.ResponseWriter, r *http.Request, p views.EditorPage, refused error) error {
	p.Page, p.Limits, p.Runnable = page(r, "New repro"), s.config.Limits, s.dispatcher.AcceptsOwnCode()
	status := http.StatusOK
	if refused != nil {
		var message string
		status, message = s.explain(r, refused)
		problem, _ := errors.AsType[*repro.Problem](refused)
		p.Problem = cmp.Or(problem, &repro.Problem{Message: message})
	}
	return render(w, r, status, views.Editor(p))
}
