package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"gpurepro/internal/propose"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/dispatch"
	"gpurepro/web/internal/draft"
	"gpurepro/web/internal/once"
	"gpurepro/web/internal/views"
)

// formReadFactor is how much of the editor's form is read, as a multiple of a repro's size limit. A
// browser shows no response until it has sent everything, so a form must be read even to be refused.
const formReadFactor = 32

// editorHandlers serves the editor, the upload form, and the symptom picker, which falls back on the editor.
type editorHandlers struct {
	store      *store.Store
	dispatcher *dispatch.Dispatcher
	actions    *actions.Service
	loader     *loader
	failures   failures
	cookies    cookies
	limits     repro.Limits
	replies    *once.Replies
}

// form serves every button of the editor. Unless it makes a new report, it shows the draft again.
func (h *editorHandlers) form(w http.ResponseWriter, r *http.Request) error {
	limits := h.limits
	r.Body = http.MaxBytesReader(w, r.Body, formReadFactor*int64(limits.Bytes))
	parts, err := r.MultipartReader()
	if err != nil {
		return refuse(http.StatusBadRequest,
			"this form must be sent as multipart/form-data; programs can use POST /api/v1/reports")
	}
	form, err := draft.Read(parts, limits)
	p := views.EditorPage{Draft: form.Draft}
	if err != nil {
		return h.renderEditor(w, r, p, refuse(http.StatusRequestEntityTooLarge,
			"the form did not arrive whole, and a repro may have at most %d files and %s; "+
				"this is what came, and your browser's Back button has the rest",
			limits.Files, limits.Bytes))
	}
	action := applyButton(&p, form.Action)
	if role, adding := strings.CutPrefix(form.Action, "add-case:"); adding && form.Refused == nil {
		p.Added, form.Refused = p.AddCase(repro.Role(role))
	}
	if form.Refused != nil || !slices.Contains([]string{"check", "run", "run-as-is"}, action) {
		p.Inspect(limits, false)
		return h.renderEditor(w, r, p, form.Refused)
	}
	if p.Index(repro.ManifestName) < 0 && p.Fits(limits) {
		p.Inspect(limits, false)
		err := p.Propose()
		p.Proposed = err == nil
		return h.renderEditor(w, r, p, err)
	}
	code, values, err := p.Admit(limits)
	p.Inspect(limits, err != nil)
	if err == nil {
		p.Warnings = propose.Warnings(code)
	}
	if err != nil || action == "check" || action == "run" && len(p.PasteFlaws)+len(p.Warnings) > 0 {
		p.Checked = code
		return h.renderEditor(w, r, p, err)
	}
	report := actions.NewReport{Repro: code, Values: values, ForkedFrom: p.Parent, Unlisted: p.Unlisted}
	if err := h.submitOnce(w, r, p.Once, report); err != nil {
		return h.renderEditor(w, r, p, err)
	}
	return nil
}

// submitOnce leads to the same report whenever a draft is sent again unchanged, with whichever button.
func (h *editorHandlers) submitOnce(
	w http.ResponseWriter, r *http.Request, key string, report actions.NewReport,
) error {
	submit := func(w http.ResponseWriter, r *http.Request) error {
		receipt, err := h.actions.Submit(r.Context(), callerOf(r), report)
		if err != nil {
			return err
		}
		return h.cookies.showNewReport(w, r, receipt)
	}
	if key == "" {
		return submit(w, r)
	}
	choices := fmt.Sprintf("%q %q %t", report.Values, report.ForkedFrom, report.Unlisted)
	parts := []string{key, report.Repro.Files.Digest(), choices}
	return replyOnce(h.replies, w, r, once.Request{Key: parts}, submit)
}

// applyButton does to the files what a button such as "remove:2" asks, and returns its verb.
func applyButton(p *views.EditorPage, button string) string {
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

// renderEditor shows the draft, with the reason why it was refused, if it was.
func (h *editorHandlers) renderEditor(w http.ResponseWriter, r *http.Request, p views.EditorPage, refused error) error {
	p.Page, p.Limits, p.Runnable = page(r, "New repro"), h.limits, h.dispatcher.AcceptsOwnCode()
	status := http.StatusOK
	if refused != nil {
		var message string
		status, message = h.failures.explain(r, refused)
		problem, _ := errors.AsType[*repro.Problem](refused)
		p.Problem = cmp.Or(problem, &repro.Problem{Message: message})
	}
	return render(w, r, status, views.Editor(p))
}
