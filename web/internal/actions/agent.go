package actions

import (
	"context"
	"strings"

	"gpurepro/repro/wire"
	"gpurepro/store"
)

// RegisterAgent adds a machine that the caller owns. Its token cannot be shown again.
func (s *Service) RegisterAgent(ctx context.Context, c Caller, name string) (id, token string, err error) {
	if !c.MayRegisterAgent() {
		return "", "", errAccountsOnly
	}
	name = strings.TrimSpace(name)
	if err := wire.CheckName(name); err != nil {
		return "", "", err
	}
	return s.Store.CreateAgent(ctx, name, c.ID)
}

// ConfigureAgent replaces an agent's settings, and applies them to its connection.
func (s *Service) ConfigureAgent(ctx context.Context, c Caller, agentID string, settings store.AgentSettings) error {
	agent, err := s.Store.Agent(ctx, agentID)
	if err != nil {
		return err
	}
	if !c.MayConfigure(agent) {
		return c.Forbid("only its owner may change an agent's settings")
	}
	if err := s.Store.ConfigureAgent(ctx, agent.ID, settings); err != nil {
		return err
	}
	agent.AgentSettings = settings
	s.Dispatcher.Configure(agent)
	return s.Dispatcher.CoverWatched(ctx) // a GPU that was switched on may be a new configuration
}

// RevokeAgent ends an agent's token, and disconnects it.
func (s *Service) RevokeAgent(ctx context.Context, c Caller, agentID string) error {
	agent, err := s.Store.Agent(ctx, agentID)
	if err != nil {
		return err
	}
	if !c.MayRevoke(agent) {
		return c.Forbid("only its owner or an administrator may revoke an agent")
	}
	if err := s.Store.RevokeAgent(ctx, agent.ID); err != nil {
		return err
	}
	return s.Dispatcher.Dismiss(ctx, agent.ID)
}
