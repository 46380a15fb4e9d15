package web

import (
	"io"
	"net/http"
	"strings"

	"gpurepro/repro"
	"gpurepro/web/internal/views"
)

func uploadPage(w http.ResponseWriter, r *http.Request) error {
	return render(w, r, http.StatusOK, views.Upload(page(r, "Upload a result"), views.UploadForm{}))
}

// upload needs no key to act once, since a result that comes again leads to its first report.
func (h *editorHandlers) upload(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, int64(maxUploadBody(h.limits)))
	saved, form, err := readUpload(r)
	if err == nil {
		receipt, refused := h.actions.Upload(r.Context(), callerOf(r), saved, form.Unlisted)
		if refused == nil {
			return h.cookies.showNewReport(w, r, receipt)
		}
		err = refused
	}
	status, message := h.failures.explain(r, err)
	form.Problem = strings.ReplaceAll(message, "`", "") // It is worded for a terminal.
	return render(w, r, status, views.Upload(page(r, "Upload a result"), form))
}

func readUpload(r *http.Request) (saved repro.Saved, form views.UploadForm, err error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return saved, form, refuse(http.StatusBadRequest,
			"this form must be sent as multipart/form-data; programs can use POST /api/v1/uploads")
	}
	refused := refuse(http.StatusBadRequest, "choose a file that gpurepro run --out has saved")
	for {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF || err != nil && refused != nil:
			return saved, form, refused
		case err != nil:
			return saved, form, refuse(http.StatusBadRequest, "the form did not arrive whole; send it again")
		case part.FormName() == "unlisted":
			form.Unlisted = true
		case part.FileName() != "":
			saved, refused = repro.ReadSaved(part)
		}
	}
}
