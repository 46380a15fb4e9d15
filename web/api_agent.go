package web

import (
	"net/http"

	"gpurepro/repro"
	"gpurepro/repro/wire"
)

type agentJSON struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Online      bool            `json:"online"`
	Owner       string          `json:"owner"`
	Contributor bool            `json:"contributor,omitempty"`
	Paused      bool            `json:"paused"`
	Accept      wire.Accept     `json:"accept,omitempty"`
	Machines    []repro.Machine `json:"configurations"`
}

func (h *apiHandlers) agents(w http.ResponseWriter, r *http.Request) error {
	agents, err := listAgents(r, h.store, h.dispatcher)
	if err != nil {
		return err
	}
	all := make([]agentJSON, len(agents))
	for i, a := range agents {
		all[i] = agentJSON{
			ID: a.ID, Name: a.Name, Online: a.Online(), Owner: a.Owner, Paused: a.Paused,
			Contributor: a.Contributor, Accept: a.Hello.Accept, Machines: a.Configurations(),
		}
	}
	return writeJSON(w, http.StatusOK, map[string]any{"agents": all})
}

func (h *apiHandlers) createAgent(w http.ResponseWriter, r *http.Request) error {
	var given struct{ Name string }
	if err := readJSON(w, r, smallBody, &given); err != nil {
		return err
	}
	id, token, err := h.actions.RegisterAgent(r.Context(), callerOf(r), given.Name)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, map[string]string{"id": id, "token": token})
}
