package client

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"gpurepro/repro"
)

const (
	// The pause before a retry doubles from firstPause to lastPause, and so they outlast a server's restart.
	firstPause = 250 * time.Millisecond
	lastPause  = 16 * time.Second
)

// A lostReply is a failure after which the server may have acted.
type lostReply struct{ error }

func (l lostReply) Unwrap() error { return l.error }

// asLostReply marks an exchange's error, unless it came before the request could be sent.
func asLostReply(err error) error {
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	unreached := isNetwork && (network.Op == "dial" || network.Op == "proxyconnect")
	if unreached || untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return lostReply{error: err}
}

// create posts a request that makes something. If the reply is lost, it sends the request again under the same key.
func (c Client) create(ctx context.Context, path string, body, reply any) error {
	key := rand.Text()
	first := c.callWithKey(ctx, http.MethodPost, path, key, body, reply)
	if _, lost := errors.AsType[lostReply](first); !lost {
		return first
	}
	for pause := firstPause; pause <= lastPause && sleep(ctx, pause); pause *= 2 {
		takesKeys, err := c.takesKeys(ctx)
		if err != nil && mayPass(err) {
			continue
		}
		if !takesKeys {
			break
		}
		if err := c.callWithKey(ctx, http.MethodPost, path, key, body, reply); err == nil || !mayPass(err) {
			return err
		}
	}
	return fmt.Errorf("the request may have reached the server, so look there before you send it again: %w", first)
}

// mayPass is false of a refusal, which would only come again.
func mayPass(err error) bool {
	_, refused := errors.AsType[*repro.Problem](err)
	return !refused
}

// takesKeys is false of release 1, which would act on each retry.
func (c Client) takesKeys(ctx context.Context) (bool, error) {
	var description struct {
		Components struct{ Parameters map[string]any }
	}
	err := c.call(ctx, http.MethodGet, "/api/v1/openapi.json", nil, &description)
	return description.Components.Parameters["IdempotencyKey"] != nil, err
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
