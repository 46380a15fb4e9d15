package web

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"gpurepro/store"
	"gpurepro/web/internal/views"
)

func (h *accountHandlers) signInPage(w http.ResponseWriter, r *http.Request) error {
	next := cmp.Or(r.URL.Query().Get("next"), referringPath(r))
	return h.renderSignIn(w, r, http.StatusOK, views.SignInForm{Next: next})
}

func (h *accountHandlers) renderSignIn(w http.ResponseWriter, r *http.Request, status int, f views.SignInForm) error {
	f.Next = ownPath(f.Next)
	var err error
	f.Ways, err = h.waysIn(r)
	if err != nil {
		return err
	}
	return render(w, r, status, views.SignIn(page(r, "Sign in"), f))
}

// waysIn lists the providers, and says how the caller could sign in again.
func (h *accountHandlers) waysIn(r *http.Request) (ways views.WaysIn, err error) {
	identities, err := h.store.Identities(r.Context(), callerOf(r).ID)
	if err != nil {
		return ways, err
	}
	for _, p := range h.providers {
		shown := views.Provider{Kind: p.Kind, Name: p.Name}
		for _, identity := range identities {
			if identity.Issuer == p.URL {
				shown.LinkedAs = append(shown.LinkedAs, identity.Name)
			}
		}
		ways.Providers = append(ways.Providers, shown)
	}
	ways.Token, err = h.store.HasAPIToken(r.Context(), callerOf(r).ID)
	return ways, err
}

func (h *accountHandlers) signInWithToken(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	session, err := h.store.SignInWithToken(r.Context(), strings.TrimSpace(form.Get("token")))
	if errors.Is(err, store.ErrNotFound) {
		typed := views.Field{Value: form.Get("token"), Problem: "this is not an API token, or it was revoked"}
		return h.renderSignIn(w, r, http.StatusUnauthorized, views.SignInForm{Next: form.Get("next"), Token: typed})
	}
	if err != nil {
		return err
	}
	return h.startSession(w, r, session, form.Get("next"))
}

// signInWithLink asks first if the browser is signed in to another account. The answer comes as a POST.
func (h *accountHandlers) signInWithLink(w http.ResponseWriter, r *http.Request) error {
	link, caller := r.PathValue("link"), callerOf(r)
	kind, err := h.store.LinkKind(r.Context(), link)
	switch {
	case errors.Is(err, store.ErrNotFound) && caller.SignedIn():
		return redirect(w, r, "/")
	case err != nil || r.Method == http.MethodHead: // a link checker must not use the link up
		return err
	case kind == store.Invitation:
		return redirect(w, r, "/join/"+link)
	}
	owner, err := h.store.MemberWithLink(r.Context(), link)
	if err != nil {
		return err
	}
	if r.Method == http.MethodGet && caller.SignedIn() && caller.ID != owner.ID {
		ways, err := h.waysIn(r)
		if err != nil {
			return err
		}
		return render(w, r, http.StatusOK, views.SwitchAccount(page(r, "Switch accounts?"), owner.Name, ways))
	}
	session, err := h.store.Redeem(r.Context(), link, "")
	if err != nil {
		return err
	}
	return h.startSession(w, r, session, "/")
}

// startSession signs the browser in, in place of any session that it had, and takes it to the given page.
func (h *accountHandlers) startSession(w http.ResponseWriter, r *http.Request, session, next string) error {
	if err := h.store.MoveBrowser(r.Context(), browserName(r.UserAgent()), sessionOf(r), session); err != nil {
		return err
	}
	h.cookies.set(w, sessionCookie, session, "/", store.Session.Lifetime())
	return redirect(w, r, ownPath(next))
}

func (h *accountHandlers) signOut(w http.ResponseWriter, r *http.Request) error {
	if sessionOf(r) == "" {
		return nil
	}
	h.cookies.endSession(w)
	return h.store.SignOut(r.Context(), sessionOf(r))
}

func (h *accountHandlers) signOutOthers(_ http.ResponseWriter, r *http.Request) error {
	return h.store.SignOutOthers(r.Context(), callerOf(r).ID, sessionOf(r))
}
