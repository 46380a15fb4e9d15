package web

import (
	"errors"
	"net/http"

	"gpurepro/web/internal/provider"
	"gpurepro/web/internal/views"
)

// A Provider is a service that anyone may sign in through. One with no ClientID is not offered.
type Provider struct {
	Name                   string // as pages show it
	URL                    string // an OpenID Connect issuer, or GitHub's site
	ClientID, ClientSecret string
}

func (c Config) providers() (providers []*provider.Provider) {
	if c.OIDC.ClientID != "" {
		providers = append(providers, provider.NewOIDC(provider.Config(c.OIDC), c.BaseURL))
	}
	if c.GitHub.ClientID != "" {
		providers = append(providers, provider.NewGitHub(provider.Config(c.GitHub), c.BaseURL))
	}
	return providers
}

func (h *accountHandlers) findProvider(r *http.Request) (*provider.Provider, error) {
	for _, p := range h.providers {
		if p.Kind == r.PathValue("provider") {
			return p, nil
		}
	}
	return nil, refuse(http.StatusNotFound, "this server does not offer that way to sign in")
}

func (h *accountHandlers) signInWithProvider(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	return h.goToProvider(w, r, pendingSignIn{Next: form.Get("next")})
}

func (h *accountHandlers) linkProvider(w http.ResponseWriter, r *http.Request) error {
	return h.goToProvider(w, r, pendingSignIn{Next: "/account", LinkTo: callerOf(r).ID})
}

// goToProvider answers with a page that moves on at once. The content security policy would stop a form that is
// redirected to another site.
func (h *accountHandlers) goToProvider(w http.ResponseWriter, r *http.Request, pending pendingSignIn) error {
	p, err := h.findProvider(r)
	if err != nil {
		return err
	}
	pending.Attempt = provider.NewAttempt()
	address, err := p.Begin(r.Context(), pending.Attempt)
	if err != nil {
		return h.providerFailed(p, err)
	}
	h.cookies.keepPending(w, p, pending)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Refresh", "0; url="+address)
	return render(w, r, http.StatusOK, views.ToProvider(page(r, "Sign in"), p.Name, address))
}

// returnFromProvider shows a failure on the sign-in page, where one can try again.
func (h *accountHandlers) returnFromProvider(w http.ResponseWriter, r *http.Request) error {
	p, err := h.findProvider(r)
	if err != nil {
		return err
	}
	pending, found := h.cookies.takePending(w, r, p)
	if found {
		err = h.finishSignIn(w, r, p, pending)
	} else {
		err = refuse(http.StatusBadRequest, "this sign-in has expired, was used already, or began in another browser; "+
			"start again at %s/signin", h.baseURL)
	}
	if err == nil || callerOf(r).SignedIn() {
		return err
	}
	status, message := h.failures.explain(r, err)
	return h.renderSignIn(w, r, status, views.SignInForm{Next: pending.Next, Problem: message})
}

func (h *accountHandlers) finishSignIn(
	w http.ResponseWriter, r *http.Request, p *provider.Provider, pending pendingSignIn,
) error {
	switch answer := r.URL.Query().Get("error"); {
	case answer == "access_denied":
		return refuse(http.StatusForbidden, "the sign-in was cancelled or refused at %s; nothing has changed", p.Name)
	case answer != "":
		return h.providerFailed(p, errors.New(answer[:min(len(answer), 100)]))
	case pending.LinkTo != "" && pending.LinkTo != callerOf(r).ID:
		return refuse(http.StatusConflict, "this browser has left the account that asked, so nothing was linked")
	}
	who, err := p.Finish(r.Context(), pending.Attempt, r.URL.Query().Get("code"))
	if errors.Is(err, provider.ErrCodeRefused) {
		return refuse(http.StatusBadRequest, "%s says that this sign-in has expired or was used; start again", p.Name)
	}
	if err != nil {
		return h.providerFailed(p, err)
	}
	if pending.LinkTo != "" {
		if err := h.store.LinkIdentity(r.Context(), callerOf(r).Member, who); err != nil {
			return err
		}
		return redirect(w, r, ownPath(pending.Next))
	}
	session, err := h.store.SignIn(r.Context(), who)
	if err != nil {
		return err
	}
	return h.startSession(w, r, session, pending.Next)
}

// providerFailed keeps the cause for the operator's log.
func (h *accountHandlers) providerFailed(p *provider.Provider, cause error) error {
	h.failures.log.Warn("signing in", "provider", p.Name, "error", cause)
	return refuse(http.StatusBadGateway,
		"signing in with %s failed; try again, and tell this server's operator if it goes on", p.Name)
}

func (h *accountHandlers) unlinkProvider(_ http.ResponseWriter, r *http.Request) error {
	p, err := h.findProvider(r)
	if err != nil {
		return err
	}
	return h.store.UnlinkIdentities(r.Context(), callerOf(r).ID, p.URL)
}
