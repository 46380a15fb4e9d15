package provider

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"gpurepro/store"
)

// NewOIDC is for any OpenID Connect provider. It is first contacted when someone signs in, so that the server
// starts while the provider is down.
func NewOIDC(config Config, baseURL string) *Provider {
	return newProvider("oidc", config, baseURL, &openID{Config: config}, oidc.ScopeOpenID, "profile")
}

type openID struct {
	Config
	discovered atomic.Pointer[oidc.Provider]
}

func (o *openID) endpoint(ctx context.Context) (oauth2.Endpoint, error) {
	if o.discovered.Load() == nil {
		found, err := oidc.NewProvider(ctx, o.URL)
		if err != nil {
			return oauth2.Endpoint{}, err
		}
		o.discovered.Store(found)
	}
	return o.discovered.Load().Endpoint(), nil
}

type profile struct {
	Username string `json:"preferred_username"`
	Name     string `json:"name"`
}

func (o *openID) identify(ctx context.Context, token *oauth2.Token, nonce string) (store.Identity, error) {
	issuer := o.discovered.Load()
	raw, _ := token.Extra("id_token").(string)
	id, err := issuer.Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(ctx, raw)
	if err != nil {
		return store.Identity{}, err
	}
	if id.Nonce != nonce {
		return store.Identity{}, ErrCodeRefused
	}
	if id.Subject == "" {
		return store.Identity{}, errors.New("the ID token has no subject")
	}
	// A name is only a convenience, so a failure to read one is no reason to refuse. Providers may leave it
	// out of the ID token, and give it on request.
	var names profile
	_ = id.Claims(&names)
	if names == (profile{}) {
		info, err := issuer.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err == nil && info.Subject == id.Subject {
			_ = info.Claims(&names)
		}
	}
	return store.Identity{Issuer: o.URL, Subject: id.Subject, Name: publicName(names.Username, names.Name)}, nil
}
