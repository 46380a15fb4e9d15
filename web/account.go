package web

import (
	"errors"
	"net/http"
	"strings"

	"gpurepro/repro/wire"
	"gpurepro/store"
	"gpurepro/web/internal/actions"
	"gpurepro/web/internal/provider"
	"gpurepro/web/internal/views"
)

// accountHandlers serves signing in, one's own account, and the administrator's list of members.
type accountHandlers struct {
	store    *store.Store
	actions  *actions.Service
	failures failures
	cookies  cookies
	baseURL  string

	providers []*provider.Provider
}

func (h *accountHandlers) accountPage(w http.ResponseWriter, r *http.Request) error {
	return h.renderAccount(w, r, http.StatusOK, views.Field{Value: callerOf(r).Name}, views.Field{})
}

func (h *accountHandlers) renderAccount(
	w http.ResponseWriter, r *http.Request, status int, name, tokenName views.Field,
) error {
	account := views.AccountPage{Name: name, TokenName: tokenName}
	var err error
	account.Tokens, err = h.store.Tokens(r.Context(), store.APIToken, callerOf(r).ID)
	if err != nil {
		return err
	}
	account.Browsers, err = h.store.Browsers(r.Context(), callerOf(r).ID, sessionOf(r))
	if err != nil {
		return err
	}
	account.Ways, err = h.waysIn(r)
	if err != nil {
		return err
	}
	return render(w, r, status, views.Account(page(r, "Your account"), account))
}

// readName reads a form whose one field is a name.
func readName(w http.ResponseWriter, r *http.Request) (string, error) {
	form, err := readForm(w, r)
	if err != nil {
		return "", err
	}
	name := strings.TrimSpace(form.Get("name"))
	return name, wire.CheckName(name)
}

func (h *accountHandlers) rename(w http.ResponseWriter, r *http.Request) error {
	name, err := readName(w, r)
	if err == nil {
		err = h.store.RenameMember(r.Context(), callerOf(r).ID, name)
	}
	if err != nil {
		status, message := h.failures.explain(r, err)
		return h.renderAccount(w, r, status, views.Field{Value: name, Problem: message}, views.Field{})
	}
	return redirect(w, r, "/account")
}

func (h *accountHandlers) createToken(w http.ResponseWriter, r *http.Request) error {
	var token string
	name, err := readName(w, r)
	if err == nil {
		token, err = h.store.CreateToken(r.Context(), store.APIToken, callerOf(r).ID, name)
	}
	if err != nil {
		status, message := h.failures.explain(r, err)
		typed := views.Field{Value: name, Problem: message}
		return h.renderAccount(w, r, status, views.Field{Value: callerOf(r).Name}, typed)
	}
	return renderSecret(w, r, views.Secret(page(r, "Your new API token"), token,
		"Give it to gpurepro submit with --token or GPUREPRO_TOKEN. It may do all that you may.", "/account"))
}

// revokeToken ends an API token or a session. One that has ended already, as after a double click, is no error.
func (h *accountHandlers) revokeToken(_ http.ResponseWriter, r *http.Request) error {
	err := h.store.RevokeToken(r.Context(), r.PathValue("token"), callerOf(r).ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
