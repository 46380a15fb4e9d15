package web

import (
	"context"
	"maps"
	"net/http"

	"gpurepro/web/internal/once"
	"gpurepro/web/internal/views"
)

// actsOnce makes a form with a views.OnceField act once. A form that was changed since is a new request.
func actsOnce(replies *once.Replies, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		form, err := readForm(w, r)
		if err != nil {
			return err
		}
		if form.Get(views.OnceFieldName) == "" {
			return next(w, r)
		}
		return replyOnce(replies, w, r, form.Encode(), next)
	}
}

// replyOnce calls next only for the first of a caller's requests with the same address and key.
func replyOnce(replies *once.Replies, w http.ResponseWriter, r *http.Request, key string, next handler) error {
	reply, err := replies.Do(r.Context(), []string{callerOf(r).ID, r.URL.Path, key},
		func(ctx context.Context, w http.ResponseWriter) error { return next(w, r.WithContext(ctx)) })
	if err != nil {
		return err
	}
	maps.Copy(w.Header(), reply.Headers.Clone())
	return send(w, reply.Status, reply.Headers.Get("Content-Type"), reply.Body)
}
