// Package once makes a request act only once, however often a double click, a reload or a retry sends it.
// Each repeat gets the first reply.
package once

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"

	"golang.org/x/sync/singleflight"

	"gpurepro/store"
)

// A Reply is a whole response. It is also the http.ResponseWriter that collects one.
type Reply struct {
	Status  int
	Headers http.Header
	Body    []byte
}

// Header implements http.ResponseWriter.
func (r *Reply) Header() http.Header { return r.Headers }

// WriteHeader implements http.ResponseWriter.
func (r *Reply) WriteHeader(status int) { r.Status = status }

// Write implements http.ResponseWriter.
func (r *Reply) Write(text []byte) (int, error) {
	r.Body = append(r.Body, text...)
	return len(text), nil
}

// Replies remembers those that succeeded, in the store. A reply may hold a new token, so it is encrypted
// under its request's key, which is not kept.
type Replies struct {
	Store *store.Store
	Log   *slog.Logger

	acting singleflight.Group
}

// An Action answers a request. Its context outlasts the client, since a second click cancels the first.
type Action func(context.Context, http.ResponseWriter) error

// Do returns the reply for the key, and acts only if there is none. The key must name the caller and the
// request, and have a part that nobody else can guess. The reply is shared, so it must not be changed.
func (o *Replies) Do(ctx context.Context, key []string, act Action) (*Reply, error) {
	ctx = context.WithoutCancel(ctx)
	sum := sha512.Sum512(fmt.Appendf(nil, "%q", key))
	id, secret := sum[:32], sum[32:]
	reply, err, _ := o.acting.Do(string(id), func() (any, error) { return o.recallOrAct(ctx, id, secret, act) })
	return reply.(*Reply), err
}

func (o *Replies) recallOrAct(ctx context.Context, id, secret []byte, act Action) (*Reply, error) {
	block, _ := aes.NewCipher(secret)             // fails only for a key of another length
	box, _ := cipher.NewGCMWithRandomNonce(block) // fails only for another cipher
	reply := &Reply{Status: http.StatusOK, Headers: http.Header{}}
	sealed, err := o.Store.SavedReply(ctx, id)
	if err != nil {
		return nil, err
	}
	if sealed != nil {
		text, err := box.Open(nil, nil, sealed, nil)
		if err != nil {
			return nil, err
		}
		return reply, json.Unmarshal(text, reply)
	}
	if err := act(ctx, reply); err != nil || reply.Status >= http.StatusBadRequest {
		return reply, err
	}
	text, _ := json.Marshal(reply) // a Reply always has a JSON form
	if err := o.Store.SaveReply(ctx, id, box.Seal(nil, nil, text, nil)); err != nil {
		// The action is done, so its caller must still hear of it.
		o.Log.Warn("keeping a reply; a repeat of its request would act again", "error", err)
	}
	return reply, nil
}
