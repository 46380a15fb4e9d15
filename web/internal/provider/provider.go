// Package provider finds out who someone is from an OpenID Connect provider, or from GitHub.
package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"gpurepro/repro/wire"
	"gpurepro/store"
)

// requestTime bounds each request to a provider.
const requestTime = 15 * time.Second

// ErrCodeRefused is for a code that has expired, was used before, or belongs to another attempt.
var ErrCodeRefused = errors.New("the provider refused the code")

// Config is what the operator has set up with a provider.
type Config struct {
	Name                   string // as pages show it
	URL                    string // an OpenID Connect issuer, or GitHub's site
	ClientID, ClientSecret string
}

// A Provider signs people in with OAuth's authorization code flow.
type Provider struct {
	Config
	Kind string // names it in this site's addresses

	redirectURL string
	scopes      []string
	protocol    protocol
}

// A protocol is what differs between OpenID Connect and GitHub.
type protocol interface {
	endpoint(context.Context) (oauth2.Endpoint, error)
	identify(ctx context.Context, token *oauth2.Token, nonce string) (store.Identity, error)
}

func newProvider(kind string, config Config, baseURL string, p protocol, scopes ...string) *Provider {
	return &Provider{
		Config: config, Kind: kind, redirectURL: baseURL + "/auth/" + kind + "/callback", scopes: scopes, protocol: p,
	}
}

// An Attempt holds the secrets that tie a provider's answer to the browser that asked for it.
type Attempt struct{ State, Nonce, Verifier string }

// NewAttempt makes fresh secrets.
func NewAttempt() Attempt {
	return Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
}

// Begin gives the provider's page for the browser to go to.
func (p *Provider) Begin(ctx context.Context, a Attempt) (string, error) {
	client, err := p.client(withRequestTime(ctx))
	if err != nil {
		return "", err
	}
	nonce := oauth2.SetAuthURLParam("nonce", a.Nonce)
	return client.AuthCodeURL(a.State, nonce, oauth2.S256ChallengeOption(a.Verifier)), nil
}

// Finish exchanges the code that the browser came back with for an identity. The provider's tokens are not kept.
func (p *Provider) Finish(ctx context.Context, a Attempt, code string) (store.Identity, error) {
	ctx = withRequestTime(ctx)
	client, err := p.client(ctx)
	if err != nil {
		return store.Identity{}, err
	}
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if refusal.ErrorCode == "invalid_grant" || refusal.ErrorCode == "bad_verification_code" {
			return store.Identity{}, ErrCodeRefused
		}
	}
	if err != nil {
		return store.Identity{}, err
	}
	return p.protocol.identify(ctx, token, a.Nonce)
}

func (p *Provider) client(ctx context.Context) (*oauth2.Config, error) {
	endpoint, err := p.protocol.endpoint(ctx)
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: endpoint,
		RedirectURL: p.redirectURL, Scopes: p.scopes,
	}, err
}

func withRequestTime(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: requestTime})
}

// publicName picks the first usable name. Some providers give an e-mail address as one, and pages must not show that.
func publicName(candidates ...string) string {
	const maxLength = 50 // leaves room for a number, if the name is taken
	var names []string
	for _, candidate := range candidates {
		candidate, _, _ = strings.Cut(candidate, "@")
		letters := []rune(candidate)
		name := strings.TrimSpace(string(letters[:min(len(letters), maxLength)]))
		if wire.CheckName(name) == nil {
			names = append(names, name)
		}
	}
	return cmp.Or(append(names, "contributor")...)
}
