package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/quota"
	"gpurepro/web/internal/spool"
	"gpurepro/web/internal/views"
)

// A refusal is an error whose message is meant for the caller.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return refusal{status: status, message: fmt.Sprintf(format, args...)}
}

// statuses has the kinds of error whose messages are meant for the caller.
var statuses = map[error]int{
	actions.ErrInvalid:      http.StatusBadRequest,
	actions.ErrSignInNeeded: http.StatusUnauthorized,
	actions.ErrForbidden:    http.StatusForbidden,
	store.ErrNotFound:       http.StatusNotFound,
	store.ErrRemoved:        http.StatusGone,
	store.ErrConflict:       http.StatusConflict,
	store.ErrQueueFull:      http.StatusTooManyRequests,
	spool.ErrUnwritable:     http.StatusServiceUnavailable,
	store.ErrUnwritable:     http.StatusServiceUnavailable,
}

// failures tells callers what went wrong.
type failures struct {
	log           *slog.Logger
	maxReproBytes repro.Size
}

// explain is the one place where an error becomes a status and words for the caller. It logs
// those that are our fault, whose details stay out of the response.
func (f failures) explain(r *http.Request, err error) (status int, message string) {
	if known, ok := errors.AsType[refusal](err); ok {
		return known.status, known.message
	}
	if exceeded, ok := errors.AsType[quota.Exceeded](err); ok {
		return http.StatusTooManyRequests, exceeded.Error()
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf(
			"the request is larger than %s, which is the limit here; a repro may have %s",
			repro.Size(tooLarge.Limit), f.maxReproBytes)
	}
	if problem, ok := errors.AsType[*repro.Problem](err); ok {
		return http.StatusBadRequest, problem.Error()
	}
	for kind, status := range statuses {
		if errors.Is(err, kind) {
			return status, err.Error()
		}
	}
	if !errors.Is(err, context.Canceled) {
		f.log.Error("answering a request", "route", routeOf(r), "error", err)
	}
	return http.StatusInternalServerError, "the server failed; try again, and tell its operator if this goes on"
}

// respond sends the error, as JSON to programs and as a page to browsers.
func (f failures) respond(w http.ResponseWriter, r *http.Request, err error) {
	status, message := f.explain(r, err)
	w.Header().Set("Cache-Control", "no-store")
	for _, name := range []string{"Content-Length", "Content-Encoding", "Content-Disposition", "Etag"} {
		w.Header().Del(name) // the handler may have set these before it failed
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if strings.HasPrefix(r.URL.Path, "/api/") || r.URL.Path == "/healthz" {
		_ = writeJSON(w, status, map[string]string{"error": message})
		return
	}
	frame := page(r, http.StatusText(status))
	frame.ReturnTo = askingPath(r)
	_ = render(w, r, status, views.Error(frame, status, message))
}

func notFound(http.ResponseWriter, *http.Request) error {
	return refuse(http.StatusNotFound, "there is nothing at this address; check that the link is complete")
}

func wrongMethod(router chi.Routes) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		path := cmp.Or(chi.RouteContext(r.Context()).RoutePath, r.URL.Path)
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
			if router.Match(chi.NewRouteContext(), method, path) {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			return notFound(w, r)
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return refuse(http.StatusMethodNotAllowed, "this address takes %s, not %.20s",
			strings.Join(allowed, " or "), r.Method)
	}
}
