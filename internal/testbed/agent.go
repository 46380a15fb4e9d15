package testbed

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// An Agent is a `gpurepro agent` with a registration and a state folder of its own.
type Agent struct {
	*Process
	AgentID, Token, State string
}

// NewAgent registers an agent and prepares its process. A later --server among the flags wins.
func (api API) NewAgent(name string, flags ...string) *Agent {
	api.t.Helper()
	a := &Agent{State: api.t.TempDir()}
	shareSelfTests(api.t, a.State)
	a.AgentID, a.Token = api.Register(name)
	args := []string{Binary(api.t), "agent", "--server", api.URL, "--token", a.Token, "--state", a.State}
	a.Process = NewProcess(api.t, append(args, flags...)...)
	return a
}

// shareSelfTests has a new state folder remember self-tests together with all others, since PoCL's takes a second.
func shareSelfTests(t testing.TB, state string) {
	shared := temporaryPath("self-tests")
	err := errors.Join(os.MkdirAll(shared, 0o700), os.MkdirAll(state, 0o700))
	if err := errors.Join(err, os.Symlink(shared, filepath.Join(state, "self-tests"))); err != nil {
		t.Fatal(err)
	}
}

// StartAgent starts a new agent, and waits until it is online.
func (api API) StartAgent(name string, flags ...string) *Agent {
	api.t.Helper()
	a := api.NewAgent(name, flags...)
	a.Start()
	api.WaitOnline(a.AgentID, true)
	return a
}

// Register registers an agent.
func (api API) Register(name string) (id, token string) {
	api.t.Helper()
	reply := api.Post("/api/v1/agents", map[string]string{"name": name}).Want(http.StatusCreated)
	created := Decode[struct{ ID, Token string }](reply)
	return created.ID, created.Token
}

// WaitOnline waits until the agent is connected, or until it is not.
func (api API) WaitOnline(id string, online bool) {
	api.t.Helper()
	type agent struct {
		ID     string
		Online bool
	}
	Eventually(api.t, "the agent came or went", func() bool {
		agents := Decode[struct{ Agents []agent }](api.Get("/api/v1/agents")).Agents
		return slices.Contains(agents, agent{ID: id, Online: true}) == online
	})
}
