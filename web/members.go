package web

import (
	"context"
	"net/http"
	"strings"

	"gpurepro/store"
	"gpurepro/web/internal/views"
)

// contributorRows is how many contributors the page lists. A search by name finds the others.
const contributorRows = 30

func (h *accountHandlers) membersPage(w http.ResponseWriter, r *http.Request) error {
	return h.renderMembers(w, r, http.StatusOK, views.Field{})
}

func (h *accountHandlers) renderMembers(w http.ResponseWriter, r *http.Request, status int, invitee views.Field) error {
	people := views.People{Invitee: invitee, Open: len(h.providers) > 0, Search: r.URL.Query().Get("q")}
	var err error
	people.Members, err = h.store.Members(r.Context())
	if err != nil {
		return err
	}
	people.Contributors, err = h.store.Contributors(r.Context(), strings.TrimSpace(people.Search), contributorRows)
	if err != nil {
		return err
	}
	people.SignsInAs, err = h.namesAtProviders(r.Context(), people.Contributors)
	if err != nil {
		return err
	}
	people.Invitations, err = h.store.Tokens(r.Context(), store.Invitation, "")
	if err != nil {
		return err
	}
	return render(w, r, status, views.Members(page(r, "Members"), people))
}

// namesAtProviders tells an administrator who the accounts really are, by id.
func (h *accountHandlers) namesAtProviders(ctx context.Context, accounts []store.Member) (map[string]string, error) {
	names := map[string]string{}
	for _, account := range accounts {
		identities, err := h.store.Identities(ctx, account.ID)
		if err != nil {
			return nil, err
		}
		for _, p := range h.providers {
			for _, identity := range identities {
				if identity.Issuer == p.URL {
					names[account.ID] += identity.Name + " at " + p.Name + ", "
				}
			}
		}
	}
	return names, nil
}

func invitationURL(baseURL, secret string) string { return baseURL + "/join/" + secret }

func (h *accountHandlers) invite(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	secret, err := h.actions.Invite(r.Context(), callerOf(r), form.Get("name"))
	if err != nil {
		status, message := h.failures.explain(r, err)
		return h.renderMembers(w, r, status, views.Field{Value: form.Get("name"), Problem: message})
	}
	return renderSecret(w, r, views.Secret(page(r, "The invitation"), invitationURL(h.baseURL, secret),
		"Whoever opens it first becomes a member. It works for 7 days.", "/members"))
}

func (h *accountHandlers) revokeInvitation(_ http.ResponseWriter, r *http.Request) error {
	return h.store.RevokeToken(r.Context(), r.PathValue("token"), "")
}

func (h *accountHandlers) signInLink(w http.ResponseWriter, r *http.Request) error {
	link, err := h.store.CreateToken(r.Context(), store.SignInLink, r.PathValue("member"), "")
	if err != nil {
		return err
	}
	return renderSecret(w, r, views.Secret(page(r, "The sign-in link"), h.baseURL+"/signin/"+link,
		"It signs in whoever opens it first as that member, and works for 7 days. "+
			"A chat program that previews links uses it up, so send it as code.", "/members"))
}

func (h *accountHandlers) removeMember(_ http.ResponseWriter, r *http.Request) error {
	return h.actions.RemoveMember(r.Context(), callerOf(r), r.PathValue("member"))
}

func (h *accountHandlers) promote(_ http.ResponseWriter, r *http.Request) error {
	return h.actions.Promote(r.Context(), callerOf(r), r.PathValue("member"))
}
