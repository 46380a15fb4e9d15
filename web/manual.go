package web

import (
	"net/http"
	"path"

	"github.com/go-chi/chi/v5"

	"gpurepro/docs"
	"gpurepro/web/internal/manual"
	"gpurepro/web/internal/views"
)

func manualContents(w http.ResponseWriter, r *http.Request) error {
	return render(w, r, http.StatusOK, views.ManualContents(page(r, "Manual")))
}

// manualPage serves a page of the manual, or a file that one links to.
func manualPage(w http.ResponseWriter, r *http.Request) error {
	name := path.Clean(chi.URLParam(r, "*"))
	if title := manual.Title(name); title != "" {
		html, err := manual.HTML(name)
		if err != nil {
			return err
		}
		return render(w, r, http.StatusOK, views.ManualPage(page(r, title), name, html))
	}
	content, err := docs.Files.ReadFile(name)
	if err != nil {
		return refuse(http.StatusNotFound, "the manual has no page %.80q", name)
	}
	return send(w, http.StatusOK, http.DetectContentType(content), content)
}
