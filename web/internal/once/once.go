// Package once makes a request act only once, however often a double click, a reload or a retry sends it.
// Each repeat gets the first reply.
package once

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"golang.org/x/sync/singleflight"

	"gpurepro/store"
)

// ErrKeyReused says that a request's key came with other content before.
var ErrKeyReused = errors.New("the key belongs to another request")

// A Request is what a repeat is known by.
type Request struct {
	Key    []string // names the caller and the route, and has a part that nobody else can guess
	Digest []byte   // of the content, unless that is part of the key
}

// A Reply is a whole response. It is also the http.ResponseWriter that collects one.
type Reply struct {
	Status  int
	Headers http.Header
	Body    []byte
	Answers []byte // its request's Digest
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

// Do returns the reply for the request's key, and acts only if there is none. The reply is shared, so it must
// not be changed.
func (o *Replies) Do(ctx context.Context, request Request, act Action) (*Reply, error) {
	ctx = context.WithoutCancel(ctx)
	sum := sha512.Sum512(fmt.Appendf(nil, "%q", request.Key))
	id, secret := sum[:32], sum[32:]
	shared, err, _ := o.acting.Do(string(id), func() (any, error) {
		return o.recallOrAct(ctx, id, secret, request.Digest, act)
	})
	reply := shared.(*Reply)
	if err == nil && !bytes.Equal(reply.Answers, request.Digest) {
		return nil, ErrKeyReused
	}
	return reply, err
}

func (o *Replies) recallOrAct(ctx context.Context, id, secret, digest []byte, act Action) (*Reply, error) {
	block, _ := aes.NewCipher(secret)             // fails only for a key of another length
	box, _ := cipher.NewGCMWithRandomNonce(block) // fails only for another cipher
	reply := &Reply{Status: http.StatusOK, Headers: http.Header{}, Answers: digest}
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
