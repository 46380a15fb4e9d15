package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/cache"
	"gpurepro/web/internal/quota"
	"gpurepro/web/internal/views"
)

// These are the content types that several handlers send.
const (
	htmlType = "text/html; charset=utf-8"
	textType = "text/plain; charset=utf-8"
	jsonType = "application/json"
	gzipType = "application/gzip"
)

// page starts the frame of a page for the request's caller.
func page(r *http.Request, title string) views.Page {
	caller := callerOf(r)
	viewer := views.Viewer{
		Name: caller.Name, Member: caller.Is(actions.MemberRole), Admin: caller.Is(actions.AdminRole),
		Reviews: reviewsWaiting(r),
	}
	return views.Page{Title: title, Viewer: viewer}
}

// render sends nothing unless the whole view renders.
func render(w http.ResponseWriter, r *http.Request, status int, view templ.Component) error {
	html, err := renderBytes(r, view)
	if err != nil {
		return err
	}
	return send(w, status, htmlType, html)
}

// renderSecret shows a page that holds a token or a link, which no cache may keep.
func renderSecret(w http.ResponseWriter, r *http.Request, view templ.Component) error {
	w.Header().Set("Cache-Control", "no-store")
	return render(w, r, http.StatusCreated, view)
}

func renderBytes(r *http.Request, view templ.Component) ([]byte, error) {
	var html bytes.Buffer
	err := view.Render(r.Context(), &html)
	return html.Bytes(), err
}

// send fails only before it has written anything. A failed write means that the client has gone.
func send(w http.ResponseWriter, status int, contentType string, body []byte) error {
	if err := quota.ReserveResponse(w, len(body)); err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body)
	return nil
}

// sendPrepared sends the response compressed if the client accepts that, or says that its copy is current.
func sendPrepared(w http.ResponseWriter, r *http.Request, response *cache.Response) error {
	w.Header().Set("Etag", response.ETag)
	if r.Header.Get("If-None-Match") == response.ETag {
		w.WriteHeader(http.StatusNotModified)
		return nil
	}
	body := response.Body
	if response.Gzipped != nil && acceptsGzip(r) {
		body = response.Gzipped
		w.Header().Set("Content-Encoding", "gzip")
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	return send(w, http.StatusOK, response.ContentType, body)
}

func acceptsGzip(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept-Encoding"), "gzip")
}

func redirect(w http.ResponseWriter, r *http.Request, path string) error {
	http.Redirect(w, r, path, http.StatusSeeOther)
	return nil
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return send(w, status, jsonType, append(text, '\n'))
}
