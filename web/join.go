package web

import (
	"errors"
	"net/http"
	"strings"

	"gpurepro/repro/wire"
	"gpurepro/store"
	"gpurepro/web/internal/views"
)

func (h *accountHandlers) joinPage(w http.ResponseWriter, r *http.Request) error {
	kind, err := h.store.LinkKind(r.Context(), r.PathValue("link"))
	if err != nil {
		return err
	}
	if kind == store.SignInLink {
		return redirect(w, r, "/signin/"+r.PathValue("link"))
	}
	return h.renderJoin(w, r, http.StatusOK, views.Field{})
}

func (h *accountHandlers) renderJoin(w http.ResponseWriter, r *http.Request, status int, name views.Field) error {
	ways, err := h.waysIn(r)
	if err != nil {
		return err
	}
	return render(w, r, status, views.Join(page(r, "Join"), r.PathValue("link"), name, ways))
}

// join makes a new account. A browser that is signed in must say that it leaves its own, as its form does.
func (h *accountHandlers) join(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	link, name := r.PathValue("link"), strings.TrimSpace(form.Get("name"))
	if caller := callerOf(r); caller.SignedIn() && !form.Has("switch") {
		_, err := h.store.LinkKind(r.Context(), link)
		if errors.Is(err, store.ErrNotFound) && caller.Name == name { // the first of two clicks has joined
			return redirect(w, r, "/")
		}
		if err != nil {
			return err
		}
		return h.renderJoin(w, r, http.StatusConflict, views.Field{Value: name})
	}
	var session string
	err = wire.CheckName(name)
	if err == nil {
		session, err = h.store.Redeem(r.Context(), link, name)
	}
	if err != nil {
		status, message := h.failures.explain(r, err)
		return h.renderJoin(w, r, status, views.Field{Value: name, Problem: message})
	}
	return h.startSession(w, r, session, "/")
}

func (h *accountHandlers) acceptInvitation(_ http.ResponseWriter, r *http.Request) error {
	return h.actions.AcceptInvitation(r.Context(), callerOf(r), r.PathValue("link"))
}
