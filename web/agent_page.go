package web

import (
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"gpurepro/store"
	"gpurepro/web/internal/views"
)

// agentHistory is how many of its latest runs an agent's page lists.
const agentHistory = 30

func (h *agentHandlers) listPage(w http.ResponseWriter, r *http.Request) error {
	return h.renderList(w, r, http.StatusOK, views.Field{})
}

func (h *agentHandlers) renderList(w http.ResponseWriter, r *http.Request, status int, name views.Field) error {
	agents, err := listAgents(r, h.store, h.dispatcher)
	if err != nil {
		return err
	}
	return render(w, r, status, views.Agents(page(r, "Agents"), agents, name))
}

func (h *agentHandlers) register(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	id, token, err := h.actions.RegisterAgent(r.Context(), callerOf(r), form.Get("name"))
	if err != nil {
		status, message := h.failures.explain(r, err)
		return h.renderList(w, r, status, views.Field{Value: form.Get("name"), Problem: message})
	}
	server, _ := syntax.Quote(h.baseURL, syntax.LangPOSIX)
	// The token travels in the environment, where other users of the machine cannot read it.
	start := func(program string) string {
		return fmt.Sprintf("GPUREPRO_TOKEN=%s %s agent --server %s", token, program, server)
	}
	return renderSecret(w, r, views.Registered(page(r, "Start the agent"), views.Registration{
		ID:       id,
		Name:     form.Get("name"),
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Private:  isPrivate(h.baseURL),
		Join:     fetchCommand(server, slices.Sorted(maps.Keys(h.downloads))) + " && " + start("./gpurepro"),
		Start:    start("gpurepro"),
	}))
}

// fetchCommand downloads each program under another name first, since one that is running cannot be written to.
func fetchCommand(server string, programs []string) string {
	fetch, allow, replace := "curl -fsS", "chmod +x", ""
	for _, name := range programs {
		fetch += fmt.Sprintf(" -o %s.new %s/download/%[1]s", name, server)
		allow += " " + name + ".new"
		replace += fmt.Sprintf(" && mv -fT %s.new %[1]s", name)
	}
	return fetch + " && " + allow + replace
}

func (h *agentHandlers) page(w http.ResponseWriter, r *http.Request) error {
	agent, err := h.store.Agent(r.Context(), r.PathValue("agent"))
	if err != nil {
		return err
	}
	history, err := h.store.AgentHistory(r.Context(), agent.ID, agentHistory)
	if err != nil {
		return err
	}
	history = slices.DeleteFunc(history, func(e store.Entry) bool {
		// An owner may see all that their machine has run.
		return !e.Report.Listed() && !callerOf(r).Owns(agent)
	})
	shown := views.Agent{Agent: agent, Live: h.dispatcher.Online()[agent.ID]}
	view := views.AgentPage(page(r, agent.Name), shown, history, callerOf(r))
	return render(w, r, http.StatusOK, view)
}

func (h *agentHandlers) configure(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	// A browser sends only the ticked boxes, so the form also lists every GPU that it showed.
	settings := store.AgentSettings{Paused: form.Has("paused")}
	for _, listed := range form["listed"] {
		if gpu, err := strconv.Atoi(listed); err == nil && !slices.Contains(form["gpu"], listed) {
			settings.Spared = append(settings.Spared, gpu)
		}
	}
	id := r.PathValue("agent")
	if err := h.actions.ConfigureAgent(r.Context(), callerOf(r), id, settings); err != nil {
		return err
	}
	return redirect(w, r, "/agents/"+id)
}

func (h *agentHandlers) revoke(_ http.ResponseWriter, r *http.Request) error {
	return h.actions.RevokeAgent(r.Context(), callerOf(r), r.PathValue("agent"))
}
