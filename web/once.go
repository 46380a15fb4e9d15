package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5/middleware"

	"gpurepro/repro"
	"gpurepro/web/internal/once"
	"gpurepro/web/internal/views"
)

// maxKeyBytes bounds an Idempotency-Key.
const maxKeyBytes = 255

// actsOnce makes a form with a views.OnceField act once. A form that was changed since is a new request.
func actsOnce(replies *once.Replies, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		form, err := readForm(w, r)
		if err != nil {
			return err
		}
		hasKey, key := strings.Join(form[views.OnceFieldName], "") != "", form.Encode()
		form.Del(views.OnceFieldName) // so that next does not take it for one of its own fields
		if !hasKey {
			return next(w, r)
		}
		return replyOnce(replies, w, r, once.Request{Key: []string{key}}, next)
	}
}

// idempotent makes an API call with an Idempotency-Key act once. The limit is the most that next reads.
func idempotent(replies *once.Replies, limit repro.Size, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		key := r.Header.Get("Idempotency-Key")
		if key == "" {
			return next(w, r)
		}
		if len(key) > maxKeyBytes {
			return refuse(http.StatusBadRequest, "an Idempotency-Key may have at most %d bytes", maxKeyBytes)
		}
		if r.ContentLength > int64(limit) {
			return &http.MaxBytesError{Limit: int64(limit)}
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
		if err != nil {
			return jsonRefusal(err)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		digest := sha256.New()
		digest.Write([]byte(r.URL.RawQuery + "\n"))
		digest.Write(body)
		// A program's key may be easy to guess, and a reply may hold a token, so visitors are told apart by address.
		sender := cmp.Or(callerOf(r).ID, middleware.GetClientIP(r.Context()))
		err = replyOnce(replies, w, r, once.Request{Key: []string{sender, key}, Digest: digest.Sum(nil)}, next)
		if errors.Is(err, once.ErrKeyReused) {
			return refuse(http.StatusUnprocessableEntity,
				"this Idempotency-Key came with a different request before; give each request a new key")
		}
		return err
	}
}

// replyOnce calls next only for the first of a caller's requests with the same path and key.
func replyOnce(replies *once.Replies, w http.ResponseWriter, r *http.Request, sent once.Request, next handler) error {
	sent.Key = append([]string{callerOf(r).ID, r.URL.Path}, sent.Key...)
	reply, err := replies.Do(r.Context(), sent,
		func(ctx context.Context, w http.ResponseWriter) error { return next(w, r.WithContext(ctx)) })
	if err != nil {
		return err
	}
	maps.Copy(w.Header(), reply.Headers.Clone())
	return send(w, reply.Status, reply.Headers.Get("Content-Type"), reply.Body)
}
