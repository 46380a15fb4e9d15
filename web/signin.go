package web

import (
	"errors"
	"net/http"
	"strings"

	"gpurepro/repro/wire"
	"gpurepro/store"
	"gpurepro/web/internal/views"
)

func (h *accountHandlers) signInPage(w http.ResponseWriter, r *http.Request) error {
	return render(w, r, http.StatusOK, views.SignIn(page(r, "Sign in"), views.Field{}))
}

func (h *accountHandlers) signInWithToken(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	who, err := h.store.MemberWithToken(r.Context(), strings.TrimSpace(form.Get("token")))
	if errors.Is(err, store.ErrNotFound) {
		typed := views.Field{Value: form.Get("token"), Problem: "this is not a member's API token, or it was revoked"}
		return render(w, r, http.StatusUnauthorized, views.SignIn(page(r, "Sign in"), typed))
	}
	if err != nil {
		return err
	}
	session, err := h.store.CreateToken(r.Context(), store.Session, who.ID, "")
	if err != nil {
		return err
	}
	return h.cookies.startSession(w, r, session)
}

func (h *accountHandlers) signInWithLink(w http.ResponseWriter, r *http.Request) error {
	link := r.PathValue("link")
	kind, err := h.store.LinkKind(r.Context(), link)
	switch {
	case errors.Is(err, store.ErrNotFound) && callerOf(r).SignedIn():
		return redirect(w, r, "/")
	case err != nil || r.Method == http.MethodHead: // a link checker must not use the link up
		return err
	case kind == store.Invitation:
		return redirect(w, r, "/join/"+link)
	}
	session, err := h.store.Redeem(r.Context(), link, "")
	if err != nil {
		return err
	}
	return h.cookies.startSession(w, r, session)
}

func (h *accountHandlers) joinPage(w http.ResponseWriter, r *http.Request) error {
	if _, err := h.store.LinkKind(r.Context(), r.PathValue("link")); err != nil {
		return err
	}
	return render(w, r, http.StatusOK, views.Join(page(r, "Join"), views.Field{}))
}

func (h *accountHandlers) join(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	name, session := strings.TrimSpace(form.Get("name")), ""
	err = wire.CheckName(name)
	if err == nil {
		session, err = h.store.Redeem(r.Context(), r.PathValue("link"), name)
	}
	if err != nil {
		status, message := h.failures.explain(r, err)
		return render(w, r, status, views.Join(page(r, "Join"), views.Field{Value: name, Problem: message}))
	}
	return h.cookies.startSession(w, r, session)
}

func (h *accountHandlers) signOut(w http.ResponseWriter, r *http.Request) error {
	cookie, missing := r.Cookie(sessionCookie)
	if missing != nil {
		return nil
	}
	h.cookies.endSession(w)
	return h.store.SignOut(r.Context(), cookie.Value)
}
